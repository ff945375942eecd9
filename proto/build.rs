fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=schema");
    let descriptors = protox::compile(["cluster.proto"], ["schema"])?;
    // `connect` would be generated for plain text, and every connection here uses TLS.
    Ok(tonic_prost_build::configure().build_transport(false).compile_fds(descriptors)?)
}
