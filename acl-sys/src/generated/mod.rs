// Generated from acl-sys/include by `cargo xtask bindgen`. Do not edit.

mod acl_base; pub use acl_base::*;
mod acl_mdl; pub use acl_mdl::*;
mod acl_prof; pub use acl_prof::*;
mod acl_rt_callback; pub use acl_rt_callback::*;
mod acl_rt_device; pub use acl_rt_device::*;
mod acl_rt_event; pub use acl_rt_event::*;
mod acl_rt_graph; pub use acl_rt_graph::*;
mod acl_rt_group; pub use acl_rt_group::*;
mod acl_rt_init; pub use acl_rt_init::*;
mod acl_rt_kernel; pub use acl_rt_kernel::*;
mod acl_rt_label; pub use acl_rt_label::*;
mod acl_rt_memory; pub use acl_rt_memory::*;
mod acl_rt_peer; pub use acl_rt_peer::*;
mod acl_rt_stream; pub use acl_rt_stream::*;
mod aclnn_meta; pub use aclnn_meta::*;
mod ascend_sim_model; pub use ascend_sim_model::*;
mod ascend_sim_twin; pub use ascend_sim_twin::*;
mod codes; pub use codes::*;
mod functions; pub use functions::*;
mod hccl_hccl_types; pub use hccl_hccl_types::*;
mod runtime_base; pub use runtime_base::*;
mod runtime_dev; pub use runtime_dev::*;
mod runtime_inner_kernel; pub use runtime_inner_kernel::*;
mod signatures; pub use signatures::*;
