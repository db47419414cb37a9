//! `const` variables are symmetric.

use super::*;

#[test]
fn constants_are_a_source_for_every_routine() {
    let mut links = vec![vec!["-fPIE", "-pie"], vec!["-fno-PIE", "-no-pie"], vec!["-O2", "-Wl,-z,norelro"]];
    links.extend(has_program("ld.lld").then(|| vec!["-O2", "-fuse-ld=lld", "-fPIE", "-pie"]));
    for flags in links {
        let job = Job::new(compile_c("c_api/constants.c", &flags)).pes(3);
        job.run().assert_success();
        job.clone().nodes(2).run().assert_success();
        job.nodes(3).env("TALLY_CHECK", "1").run().assert_success();
    }
}
