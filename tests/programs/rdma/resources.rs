//! What this process holds of the kernel's. It is counted from within, since exit releases it all.

use std::process::Command;

#[derive(Debug, PartialEq, Eq)]
pub struct Resources {
    /// The kind of each RDMA object, as `rdma resource` names it.
    pub objects: Vec<&'static str>,
    pub descriptors: Vec<String>,
    pub pinned: String,
}

impl Resources {
    pub fn held() -> Self {
        // The kernel names an object's creator by thread.
        let owners: Vec<String> =
            entries("/proc/self/task").map(|task| format!(" pid {} ", task.file_name().display())).collect();
        let mut objects = Vec::new();
        for kind in ["pd", "mr", "cq", "srq", "qp", "cm_id"] {
            let listing = Command::new("rdma").args(["resource", "show", kind]).output().unwrap();
            assert!(listing.status.success(), "{listing:?}");
            let lines = std::str::from_utf8(&listing.stdout).unwrap().lines();
            objects
                .extend(lines.filter(|line| owners.iter().any(|owner| line.contains(owner))).map(|_| kind));
        }
        let targets = entries("/proc/self/fd").filter_map(|entry| entry.path().read_link().ok());
        let mut descriptors: Vec<String> = targets.map(|target| target.display().to_string()).collect();
        descriptors.sort();
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let pinned = status.lines().find(|line| line.starts_with("VmPin")).unwrap().to_owned();
        Self { objects, descriptors, pinned }
    }

    pub fn count(&self, kind: &str) -> usize {
        self.objects.iter().filter(|object| **object == kind).count()
    }
}

fn entries(directory: &str) -> impl Iterator<Item = std::fs::DirEntry> {
    std::fs::read_dir(directory).unwrap().flatten()
}
