//! A checksum that shows whether the source of a queued copy has changed.
//!
//! It is taken at every upload, so it has to keep up with `memcpy`. Any change of one word alters
//! it, and a wider change slips through only by a rare accident.

const LANES: usize = 16;
type Stripe = [u8; LANES * size_of::<u64>()];
/// How much is copied at a time, so that it is still in the nearest cache when it is summed.
const CACHED: usize = 64 * size_of::<Stripe>();

#[derive(Default)]
pub(crate) struct Checksum {
    sums: [u64; LANES],
    /// Sums of the scrambled sums, which make the position of a word matter.
    weighted: [u64; LANES],
}

impl Checksum {
    pub(crate) fn of(bytes: &[u8]) -> u64 {
        let mut checksum = Self::default();
        checksum.update(bytes);
        checksum.finish()
    }

    /// Copies `source` to `target` and sums it, reading it from main memory only once.
    pub(crate) fn of_copy(source: &[u8], target: &mut [u8]) -> u64 {
        let mut checksum = Self::default();
        for (source, target) in source.chunks(CACHED).zip(target.chunks_mut(CACHED)) {
            target.copy_from_slice(source);
            checksum.update(source);
        }
        checksum.finish()
    }

    fn update(&mut self, bytes: &[u8]) {
        let (stripes, rest) = bytes.as_chunks();
        self.add(stripes);
        if !rest.is_empty() {
            let mut last = [0; size_of::<Stripe>()];
            last[..rest.len()].copy_from_slice(rest);
            self.add(&[last]);
        }
    }

    fn add(&mut self, stripes: &[Stripe]) {
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! use_if_present {
                ($feature:tt) => {
                    if is_x86_feature_detected!($feature) {
                        #[target_feature(enable = $feature)]
                        fn add(checksum: &mut Checksum, stripes: &[Stripe]) {
                            checksum.add_inline(stripes);
                        }
                        // SAFETY: this CPU has the feature.
                        return unsafe { add(self, stripes) };
                    }
                };
            }
            use_if_present!("avx512f");
            use_if_present!("avx2");
        }
        self.add_inline(stripes);
    }

    /// The sums are copied out so that they stay in vector registers.
    #[inline(always)]
    fn add_inline(&mut self, stripes: &[Stripe]) {
        let Self { mut sums, mut weighted } = *self;
        for stripe in stripes {
            let words: [u64; LANES] = bytemuck::cast(*stripe);
            // Not an iterator, which would be several times slower in a debug build.
            let mut lane = 0;
            while lane < LANES {
                let sum = sums[lane].wrapping_add(words[lane]);
                sums[lane] = sum;
                weighted[lane] = weighted[lane].wrapping_add(sum ^ (sum >> 29));
                lane += 1;
            }
        }
        *self = Self { sums, weighted };
    }

    fn finish(&self) -> u64 {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let lanes = self.sums.iter().zip(&self.weighted).zip(0..);
        lanes.fold(0, |total, ((sum, weighted), lane)| {
            let weighted = weighted.wrapping_mul(ODD).rotate_left(3 * lane);
            total.wrapping_add(sum.rotate_left(lane)).wrapping_add(weighted)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Checksum;

    #[test]
    fn flipped_bits_and_moved_words_show() {
        let mut bytes: Vec<u8> = (0..700).map(|index| (index / 8) as u8).collect();
        let (original, mut copy) = (Checksum::of(&bytes), vec![0; 700]);
        assert_eq!(Checksum::of_copy(&bytes, &mut copy), original);
        assert_eq!(copy, bytes);
        for bit in 0..700 * 8 {
            copy[bit / 8] ^= 1 << (bit % 8);
            assert_ne!(Checksum::of(&copy), original, "bit {bit}");
            copy[bit / 8] ^= 1 << (bit % 8);
        }
        copy[..512].iter_mut().skip(7).step_by(8).for_each(|sign| *sign ^= 0x80);
        assert_ne!(Checksum::of(&copy), original);
        bytes[..256].rotate_left(128);
        assert_ne!(Checksum::of(&bytes), original);
    }
}
