//! Compiles the schema with protox, so that no `protoc` is needed.

use std::{env, error::Error, fs, path::Path};

use prost_types::FileDescriptorSet;
use prost_types::field_descriptor_proto::{Label, Type};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=curling");
    let mut compiler = protox::Compiler::new(["."])?;
    compiler.include_source_info(true).include_imports(true).open_file("curling/v1/solver.proto")?;
    fs::write(
        Path::new(&env::var("OUT_DIR")?).join("descriptors.bin"),
        compiler.encode_file_descriptor_set(),
    )?;
    let mut files = compiler.file_descriptor_set();
    routes_as_bytes(&mut files);
    tonic_prost_build::configure()
        .build_transport(false)
        .codec_path("crate::codec::Codec")
        .compile_fds(files)?;
    Ok(())
}

/// Makes `Solution.route` a `Vec<u8>` in Rust. On the wire, packed directions are exactly those
/// bytes, and copying them is far cheaper than a varint and an `i32` for each throw.
fn routes_as_bytes(files: &mut FileDescriptorSet) {
    let messages = files.file.iter_mut().flat_map(|file| &mut file.message_type);
    let fields =
        messages.filter(|message| message.name() == "Solution").flat_map(|message| &mut message.field);
    for route in fields.filter(|field| field.name() == "route") {
        route.set_label(Label::Optional);
        route.set_type(Type::Bytes);
        route.type_name = None;
    }
}
