pub use gcn_threads::{map_in_order, threads_for};
