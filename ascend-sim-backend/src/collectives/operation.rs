//! What a rank asks for, and what each chip allows.

use std::fmt::{self, Display};

use super::status;
use crate::prelude::*;
use crate::reduction::{Number, Reduction};

const MAX_COUNT: u64 = 0x7_ffff_ffff;

/// Indexed by `HcclDataType`: the name, the size, and the arithmetic if there is any.
const TYPES: [(&str, usize, Option<Number>); 12] = [
    ("i8", 1, Some(Number::I8)),
    ("i16", 2, Some(Number::I16)),
    ("i32", 4, Some(Number::I32)),
    ("f16", 2, Some(Number::F16)),
    ("f32", 4, Some(Number::F32)),
    ("i64", 8, Some(Number::I64)),
    ("u64", 8, None),
    ("u8", 1, None),
    ("u16", 2, None),
    ("u32", 4, None),
    ("f64", 8, None),
    ("bf16", 2, Some(Number::BF16)),
];

/// A count of elements, as the call gave it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Elements {
    count: usize,
    name: &'static str,
    pub(super) size: usize,
    number: Option<Number>,
}

/// A reduction, with the type that it works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Arithmetic(pub(super) Reduction, pub(super) Number);

/// An operation without its buffers. Ranks meet when theirs are equal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation {
    /// The meeting that forms a group.
    Join,
    Barrier,
    AllReduce(Elements, Arithmetic),
    AllGather(Elements),
    ReduceScatter(Elements, Arithmetic),
    Broadcast(Elements, usize),
    /// A send for rank `from`, and a receive for rank `to`.
    Transfer {
        elements: Elements,
        from: usize,
        to: usize,
    },
}

impl Elements {
    pub(crate) fn new(count: u64, data_type: HcclDataType) -> Result<Self> {
        ensure!(
            count <= MAX_COUNT,
            status::PARA,
            "a count of {count} is over HCCL's limit of {MAX_COUNT}"
        );
        let Some(&(name, size, number)) = TYPES.get(data_type.0 as usize) else {
            bail!(status::NOT_SUPPORT, "data type {} is not supported", data_type.0);
        };
        ensure!(
            !(chip().is_310p() && number == Some(Number::BF16)),
            status::NOT_SUPPORT,
            "{} has no bf16",
            chip().name
        );
        Ok(Self { count: count as usize, name, size, number })
    }

    pub(super) fn bytes(self) -> usize {
        self.count * self.size
    }

    pub(crate) fn reduced_by(self, operator: HcclReduceOp) -> Result<Arithmetic> {
        let reduction = match operator {
            HcclReduceOp::HCCL_REDUCE_SUM => Reduction::Sum,
            HcclReduceOp::HCCL_REDUCE_PROD => Reduction::Product,
            HcclReduceOp::HCCL_REDUCE_MAX => Reduction::Max,
            HcclReduceOp::HCCL_REDUCE_MIN => Reduction::Min,
            _ => bail!(status::PARA, "{} is no reduction", operator.0),
        };
        let supported = |number: &Number| match (number, reduction, chip().is_310p()) {
            (Number::I16 | Number::BF16, Reduction::Product, _) | (Number::I64, _, true) => false,
            (Number::I16, _, true) => reduction == Reduction::Sum,
            _ => true,
        };
        match self.number.filter(supported) {
            Some(number) => Ok(Arithmetic(reduction, number)),
            None => bail!(
                status::NOT_SUPPORT,
                "{} cannot reduce {} by {reduction:?}",
                chip().name,
                self.name
            ),
        }
    }
}

impl Display for Elements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.count, self.name)
    }
}

impl Operation {
    /// The C function by which `rank` asks for this.
    pub(super) fn call(self, rank: usize) -> &'static str {
        match self {
            Self::Join => "HcclCommInitRootInfo",
            Self::Barrier => "HcclBarrier",
            Self::AllReduce(..) => "HcclAllReduce",
            Self::AllGather(_) => "HcclAllGather",
            Self::ReduceScatter(..) => "HcclReduceScatter",
            Self::Broadcast(..) => "HcclBroadcast",
            Self::Transfer { from, .. } if from == rank => "HcclSend",
            Self::Transfer { .. } => "HcclRecv",
        }
    }

    pub(super) fn describe(self, rank: usize) -> String {
        let call = self.call(rank);
        match self {
            Self::Join | Self::Barrier => call.to_owned(),
            Self::AllReduce(elements, by) | Self::ReduceScatter(elements, by) => {
                format!("{call} of {elements} by {:?}", by.0)
            }
            Self::AllGather(elements) => format!("{call} of {elements}"),
            Self::Broadcast(elements, root) => format!("{call} of {elements} from rank {root}"),
            Self::Transfer { elements, from, to } if from == rank => {
                format!("{call} of {elements} to rank {to}")
            }
            Self::Transfer { elements, from, .. } => {
                format!("{call} of {elements} from rank {from}")
            }
        }
    }

    /// The one rank that `rank` needs, or `None` if it needs them all.
    pub(super) fn peer(self, rank: usize) -> Option<usize> {
        match self {
            Self::Transfer { from, to, .. } => Some(if from == rank { to } else { from }),
            _ => None,
        }
    }

    pub(super) fn elements(self) -> Option<Elements> {
        match self {
            Self::Join | Self::Barrier => None,
            Self::AllReduce(elements, _)
            | Self::AllGather(elements)
            | Self::ReduceScatter(elements, _)
            | Self::Broadcast(elements, _)
            | Self::Transfer { elements, .. } => Some(elements),
        }
    }

    /// How many bytes `rank` reads and writes in a group of `size`.
    pub(super) fn traffic(self, rank: usize, size: usize) -> (usize, usize) {
        let bytes = self.elements().map_or(0, Elements::bytes);
        match self {
            Self::AllGather(_) => (bytes, bytes * size),
            Self::ReduceScatter(..) => (bytes * size, bytes),
            Self::Broadcast(_, from) | Self::Transfer { from, .. } if from == rank => (bytes, 0),
            Self::Broadcast(..) | Self::Transfer { .. } => (0, bytes),
            Self::Join | Self::Barrier | Self::AllReduce(..) => (bytes, bytes),
        }
    }

    pub(super) fn check(self, rank: usize, size: usize) -> Result {
        let other = match self {
            Self::Broadcast(_, root) => Some(root),
            _ => self.peer(rank),
        };
        let Some(other) = other else {
            return Ok(());
        };
        ensure!(other < size, status::PARA, "there is no rank {other} in a group of {size}");
        ensure!(
            self.peer(rank) != Some(rank),
            status::NOT_SUPPORT,
            "rank {rank} cannot exchange data with itself"
        );
        ensure!(
            !chip().is_310p(),
            status::NOT_SUPPORT,
            "{} has no broadcast, send or receive",
            chip().name
        );
        Ok(())
    }
}
