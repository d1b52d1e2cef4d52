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
    use_plain_bytes(&mut files);
    tonic_prost_build::configure()
        .build_transport(false)
        .codec_path("crate::codec::Codec")
        .compile_fds(files)?;
    Ok(())
}

/// Makes two fields a `Vec<u8>` in Rust, which changes nothing on the wire.
///
/// - `Board.cells`: checking for digits makes a check for UTF-8 needless, and a stray byte then
///   spoils one board instead of its whole stream.
/// - `Solution.route`: packed directions are exactly these bytes, and far cheaper to copy than a
///   varint and an `i32` for each throw.
fn use_plain_bytes(files: &mut FileDescriptorSet) {
    for message in files.file.iter_mut().flat_map(|file| &mut file.message_type) {
        for field in &mut message.field {
            if let (Some("Board"), "cells") | (Some("Solution"), "route") =
                (message.name.as_deref(), field.name())
            {
                field.set_label(Label::Optional);
                field.set_type(Type::Bytes);
                field.type_name = None;
            }
        }
    }
}
