//! The messages between coordinator and workers, the access file and TLS.
