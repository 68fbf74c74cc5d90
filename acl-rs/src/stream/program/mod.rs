//! Branches and loops that the device decides, with no trip to the host.

mod build;
mod scaffold;

use std::cell::Cell;
use std::fmt;
use std::ops::Deref;

use self::scaffold::{Scaffold, Table};
use crate::error::{Error, Result};
use crate::{Access, DeviceSource, Stream};

/// The most labels that CANN takes in one list.
const MAX_ARMS: usize = u16::MAX as usize;

/// A recording [`Stream`] that can also branch and loop. See [`Stream::run_program`].
///
/// Each decision reads one `u32` of device memory when the program runs. The closures run now, once
/// for each path, to record what that path does.
#[doc(alias("rtLabelCreate", "rtLabelSet", "rtLabelDestroy", "rtNameLabel"))]
#[doc(alias("aclrtCreateLabel", "aclrtSetLabel", "aclrtDestroyLabel"))]
pub struct Program<'a, 'context> {
    stream: &'a Stream<'context>,
    scaffold: &'a Scaffold<'context>,
    /// Branches and loops that were begun and not ended. A failed one stays so.
    unfinished: Cell<usize>,
}

impl<'a, 'context> Program<'a, 'context> {
    fn record<R>(
        stream: &'a Stream<'context>,
        scaffold: &'a Scaffold<'context>,
        record: impl FnOnce(&Self) -> Result<R>,
    ) -> Result<R> {
        let program = Self { stream, scaffold, unfinished: Cell::new(0) };
        let result = record(&program)?;
        match program.unfinished.get() {
            0 => Ok(result),
            _ => Err(Error::invalid(
                "a branch or loop of the program failed, and its error was ignored",
            )),
        }
    }

    /// Runs the work that `body` records if `flag` is not zero.
    pub fn when(
        &self,
        flag: &(impl DeviceSource<u32> + ?Sized),
        body: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let mut body = Some(body);
        self.branch(flag, |set| body.take_if(|_| set).map_or(Ok(()), |body| body()))
    }

    /// Runs the work that `arm(true)` records if `flag` is not zero, and otherwise that of `arm(false)`.
    pub fn branch(
        &self,
        flag: &(impl DeviceSource<u32> + ?Sized),
        mut arm: impl FnMut(bool) -> Result<()>,
    ) -> Result<()> {
        self.select(flag, 2, |index| arm(index == 1))
    }

    /// Runs the work that `arm(index)` records, out of 1 to 65,535 `arms`. An index past the end
    /// takes the last.
    #[doc(alias("aclrtSwitchLabelByIndex", "rtLabelSwitch"))]
    pub fn select(
        &self,
        index: &(impl DeviceSource<u32> + ?Sized),
        arms: usize,
        mut arm: impl FnMut(usize) -> Result<()>,
    ) -> Result<()> {
        let index = one_word(index.read_access())?;
        if !(1..=MAX_ARMS).contains(&arms) {
            return Err(Error::invalid(format_args!(
                "a selection has 1 to {MAX_ARMS} arms, not {arms}"
            )));
        }
        self.construct(|| {
            let (entries, mut exits) = (self.scaffold.table(arms, c"arm")?, Vec::new());
            self.jump(index, &entries)?;
            for number in 0..arms {
                self.place(&entries, number)?;
                arm(number)?;
                if number + 1 < arms {
                    // A label goes into one table only, so each arm has an exit of its own.
                    let exit = self.scaffold.table(1, c"end of selection")?;
                    self.jump(index, &exit)?;
                    exits.push(exit);
                }
            }
            exits.iter().try_for_each(|exit| self.place(exit, 0))
        })
    }

    /// Runs the work that `body` records again and again, while `flag` is not zero. It is tested
    /// first, and `body` gets it so as to update it.
    ///
    /// A loop that never ends hangs an NPU. The simulator reports it, and fails the work.
    #[doc(alias = "rtLabelGoto")]
    pub fn repeat_while<F: DeviceSource<u32> + ?Sized>(
        &self,
        flag: &mut F,
        body: impl FnOnce(&mut F) -> Result<()>,
    ) -> Result<()> {
        let word = one_word(flag.read_access())?.address;
        self.construct(|| {
            let (test, paths) =
                (self.scaffold.table(1, c"repeat_while")?, self.scaffold.table(2, c"loop path")?);
            self.place(&test, 0)?;
            self.jump(flag.read_access(), &paths)?;
            self.place(&paths, 1)?;
            body(flag)?;
            if flag.read_access().address != word {
                return Err(Error::invalid(
                    "a loop's body replaced its flag; write into the flag instead",
                ));
            }
            self.jump(flag.read_access(), &test)?;
            self.place(&paths, 0)
        })
    }

    fn construct(&self, emit: impl FnOnce() -> Result<()>) -> Result<()> {
        self.unfinished.set(self.unfinished.get() + 1);
        emit()?;
        self.unfinished.set(self.unfinished.get() - 1);
        Ok(())
    }

    /// With a table of one label, this is a plain jump, whatever `word` holds.
    fn jump(&self, word: Access<'_>, table: &Table) -> Result<()> {
        // SAFETY: the stream records, and so keeps `word` alive for as long as the program.
        self.stream
            .submit(&[word], |api, stream| unsafe { table.jump(api, word.address(), stream) })
    }

    fn place(&self, table: &Table, index: usize) -> Result<()> {
        // SAFETY: the stream is the one that the scaffold's labels are for.
        self.stream.submit(&[], |api, stream| unsafe { table.place(api, index, stream) })
    }
}

fn one_word(access: Access<'_>) -> Result<Access<'_>> {
    match access.bytes() / size_of::<u32>() {
        1 => Ok(access),
        len => Err(Error::invalid(format_args!(
            "a branch or loop is decided by one element, not {len}; take a slice"
        ))),
    }
}

impl<'context> Deref for Program<'_, 'context> {
    type Target = Stream<'context>;

    fn deref(&self) -> &Self::Target {
        self.stream
    }
}

impl fmt::Debug for Program<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(self.stream).finish()
    }
}
