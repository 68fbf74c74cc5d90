//! How a tensor's elements are laid out in memory.

use crate::c_enum::c_enum;

c_enum! {
    /// The order of a tensor's axes in memory: batch N, channels C, depth D, height H, width W.
    ///
    /// The blocked formats, in which the cube unit works, cut an axis into blocks of `C0` elements.
    #[doc(alias = "aclFormat")]
    pub enum Format: aclFormat {
        /// Any rank, row-major, with no meaning given to the axes.
        Nd = ACL_FORMAT_ND,
        /// Batch and channels.
        Nc = ACL_FORMAT_NC,
        /// Sequences, channels first.
        Ncl = ACL_FORMAT_NCL,
        /// Images, channels first.
        Nchw = ACL_FORMAT_NCHW,
        /// Images, channels last.
        Nhwc = ACL_FORMAT_NHWC,
        /// Filters, output channels last.
        Hwcn = ACL_FORMAT_HWCN,
        /// Volumes, channels first.
        Ncdhw = ACL_FORMAT_NCDHW,
        /// Volumes, channels last.
        Ndhwc = ACL_FORMAT_NDHWC,
        /// Images with blocked channels: `[N, C1, H, W, C0]`.
        Nc1hwc0 = ACL_FORMAT_NC1HWC0,
        /// [`Nc1hwc0`](Self::Nc1hwc0) with blocks of four channels.
        Nc1hwc0C04 = ACL_FORMAT_NC1HWC0_C04,
        /// Volumes with blocked channels: `[N, D, C1, H, W, C0]`.
        Ndc1hwc0 = ACL_FORMAT_NDC1HWC0,
        /// Matrices in tiles, a column of tiles at a time: `[.., W1, H1, 16, C0]`.
        FractalNz = ACL_FORMAT_FRACTAL_NZ,
        /// Convolution filters in tiles: `[C1 * H * W, N1, 16, C0]`.
        FractalZ = ACL_FORMAT_FRACTAL_Z,
        /// Filters of 3D convolutions in tiles.
        FractalZ3d = ACL_FRACTAL_Z_3D,
    }
}
