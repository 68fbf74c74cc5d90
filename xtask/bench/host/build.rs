//! Builds the no-op drivers into a folder that looks like a CANN install.

use std::path::Path;
use std::process::Command;

fn main() {
    let lib64 = Path::new(&std::env::var_os("OUT_DIR").unwrap()).join("lib64");
    std::fs::create_dir_all(&lib64).unwrap();
    let libraries = [
        ("libascendcl.so", "../../../tests/noop/cann.c", &[][..]),
        ("libcuda.so", "noop_cuda.c", &[]),
        ("libraw.so", "raw.c", &["-I../../../acl-sys/include", "-lascendcl", "-Wl,-rpath,$ORIGIN"]),
    ];
    for (name, source, flags) in libraries {
        println!("cargo::rerun-if-changed={source}");
        let mut cc = Command::new("cc");
        cc.args(["-O2", "-shared", "-fPIC", source, &format!("-Wl,-soname,{name}"), "-o"])
            .arg(lib64.join(name));
        assert!(cc.arg("-L").arg(&lib64).args(flags).status().unwrap().success());
    }
}
