//! Compiles the schema with protox, so that no `protoc` is needed.

use std::{env, error::Error, fs, path::Path};

use prost_types::FileDescriptorSet;
use prost_types::field_descriptor_proto::Type;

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
        .build_server(false)
        .codec_path("crate::codec::Codec")
        .compile_fds(files)?;
    Ok(())
}

/// Makes `Board.cells` a `Vec<u8>` in Rust, which changes nothing on the wire. Checking for digits
/// makes a check for UTF-8 needless, and a stray byte is then reported with its row and column.
fn use_plain_bytes(files: &mut FileDescriptorSet) {
    let messages = files.file.iter_mut().flat_map(|file| &mut file.message_type);
    for board in messages.filter(|message| message.name() == "Board") {
        board
            .field
            .iter_mut()
            .filter(|field| field.name() == "cells")
            .for_each(|cells| cells.set_type(Type::Bytes));
    }
}
