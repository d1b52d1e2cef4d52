//! Compiles the schema with protox, so that no `protoc` is needed.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use prost_types::field_descriptor_proto::Type;
use prost_types::{FileDescriptorSet, MethodDescriptorProto};
use tonic_prost_build::Builder;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=curling");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut compiler = protox::Compiler::new(["."])?;
    compiler.include_source_info(true).include_imports(true).open_file("curling/v1/solver.proto")?;
    fs::write(out.join("descriptors.bin"), compiler.encode_file_descriptor_set())?;
    let mut files = compiler.file_descriptor_set();
    use_plain_bytes(&mut files);
    fs::write(out.join("rpc.rs"), list_rpcs(&files))?;

    // The messages come with a plain client, for the tests. The real client streams flat batches, so it has a stub
    // of its own. The server has none, because it also answers calls that are not gRPC.
    configure().compile_fds(files.clone())?;
    fs::create_dir_all(out.join("client"))?;
    configure()
        .out_dir(out.join("client"))
        .extern_path(".curling.v1", "crate::v1")
        .extern_path(".curling.v1.SolveBatchesRequest", "crate::flat::RequestOut")
        .extern_path(".curling.v1.SolveBatchesResponse", "crate::flat::ResponseIn")
        .compile_fds(files)?;
    Ok(())
}

fn configure() -> Builder {
    tonic_prost_build::configure()
        .build_transport(false)
        .build_server(false)
        .codec_path("crate::codec::Codec")
}

/// Calls the macro that makes the enum `Rpc`, with each RPC and whether it streams.
fn list_rpcs(files: &FileDescriptorSet) -> String {
    let describe = |method: &MethodDescriptorProto| {
        format!("{}: {},", method.name(), method.client_streaming() || method.server_streaming())
    };
    let methods = files.file.iter().flat_map(|file| &file.service).flat_map(|service| &service.method);
    format!("rpcs! {{ {} }}", methods.map(describe).collect::<String>())
}

/// Makes `Board.cells` a `Vec<u8>` in Rust, which changes nothing on the wire. Checking for digits
/// makes a check for UTF-8 needless, and a stray byte is then reported with its row and column.
fn use_plain_bytes(files: &mut FileDescriptorSet) {
    let messages = files.file.iter_mut().flat_map(|file| &mut file.message_type);
    let fields = messages.filter(|message| message.name() == "Board").flat_map(|board| &mut board.field);
    fields.filter(|field| field.name() == "cells").for_each(|cells| cells.set_type(Type::Bytes));
}
