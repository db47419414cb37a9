//! What `oshrun` does with the options of Open MPI's `mpirun` (4 and 5) and of Hydra's `mpiexec`.
//!
//! An option that `options.rs` or `section.rs` defines under the same name needs no row here.

use Treatment::*;

use crate::handover::Dialect;

#[derive(Clone, Copy)]
pub enum Treatment {
    /// The same as this option of `oshrun`, which takes no value or has its value written here.
    Flag(&'static str),
    /// The same as this option of `oshrun`, with the given value appended.
    Valued(&'static str),
    /// Each item of a list is appended to this option.
    Each(&'static str),
    /// `NAME VALUE` or `NAME=VALUE`, for this option.
    Variable(&'static str),
    /// The value is a list of directives, which may be abbreviated.
    Directives(&'static [Row]),
    /// The value names a file that has one section of the command line on each line.
    SectionFile,
    /// It takes this many values, and has no meaning for a job of Tally.
    Ignored(usize),
    /// It takes this many values and configures these launchers, which get it if they start the job.
    Passed(usize, &'static [Dialect]),
    /// It asks for something that `oshrun` does not do. The text says what to do instead.
    Refused(&'static str),
}

/// The names of an option, separated by spaces, and its treatment.
pub type Row = (&'static str, Treatment);

const OPEN_MPI: &[Dialect] = &[Dialect::OpenMpi4, Dialect::Prrte];
const OPEN_MPI_4: &[Dialect] = &[Dialect::OpenMpi4];
const OPEN_MPI_5: &[Dialect] = &[Dialect::Prrte];
const HYDRA: &[Dialect] = &[Dialect::Hydra];

const TO_FILES: Treatment =
    Refused("use --tag-output, or redirect each PE, as in: sh -c 'exec ./app >out.$PMI_RANK'");
const NO_XML: Treatment = Refused("use --tag-output to tell the PEs' lines apart");
const DEBUGGER: Treatment = Refused("start the debugger as a section, as in: -np 1 gdb ./app : -np 3 ./app");
const NO_RECOVERY: Treatment =
    Refused("a job ends when one of its PEs fails, so start it again from a script");
const NO_DAEMONS: Treatment = Refused("each job stands alone, so leave it out");
const TOPOLOGY: Treatment = Refused("run lstopo, or use --display-map");
const STATE: Treatment = Refused("send SIGUSR1 to oshrun, which prints what each PE is doing");

const OPTIONS: &[Row] = &[
    // Programs and their environment.
    ("app configfile", SectionFile),
    ("env", Variable("x=")),
    ("genv", Variable("genv=")),
    ("set-env", Valued("genv=")),
    ("envlist", Each("x=")),
    ("genvlist", Each("genv=")),
    ("envall genvall", Ignored(0)),
    ("envnone genvnone", Refused("start oshrun itself under `env -i`")),
    ("unset-env", Refused("start oshrun, or the program, under `env -u NAME`")),
    ("append-env prepend-env", Refused("give the whole value, as in: -x \"PATH=$PATH:/more\"")),
    ("set-cwd-to-session-dir", Refused("use --wdir")),
    ("s preload-binary preload-files", Refused("put the files where every host can read them")),
    ("index-argv-by-rank", Refused("call shmem_my_pe, or use --tag-output")),
    ("soft arch file", Refused("use -np and -H")),
    ("gpus-per-proc g gpu-subdevs-per-proc", Refused("set CUDA_VISIBLE_DEVICES or its like with -x")),
    // Hosts.
    ("hostlist machine machines machinelist", Valued("host=")),
    ("default-hostfile add-hostfile", Refused("use --hostfile")),
    ("add-host", Refused("use -H")),
    ("nolocal skip-launch-node", Refused("name the other hosts with -H or --hostfile")),
    ("order-nodes max-vm-size", Refused("name the hosts that you want, in order, with -H or --hostfile")),
    // Placement.
    ("pernode", Flag("ppn=1")),
    ("ppr", Valued("map-by=ppr:")),
    ("bycore byslot", Flag("map-by=core")),
    ("bynode", Flag("map-by=node")),
    ("bind-to-core", Flag("bind-to=core")),
    ("bind-to-socket", Flag("bind-to=socket")),
    ("binding", Valued("bind-to=")),
    ("mapby", Valued("map-by=")),
    ("bindto", Valued("bind-to=")),
    ("rankby", Valued("rank-by=")),
    (
        "rf rankfile rankmap cf cartofile",
        Refused("use --map-by and --cpu-set, and sections with their own -H"),
    ),
    ("membind", Refused("start the program under numactl")),
    // Input and output.
    ("l", Flag("tag-output")),
    ("output", Directives(OUTPUT)),
    ("output-filename output-directory outfile-pattern errfile-pattern outfile errfile", TO_FILES),
    ("prepend-pattern output-from", Refused("use --tag-output or --timestamp-output")),
    ("xml xml-file", NO_XML),
    ("stream-buffering", Refused("start the program under stdbuf")),
    // Reports.
    ("display", Directives(DISPLAY)),
    ("display-devel-map display-diffable-map output-proctable", Flag("display-map")),
    ("display-devel-allocation", Flag("display-allocation")),
    ("display-topo", TOPOLOGY),
    ("display-comm display-comm-finalize", Refused("run `oshinfo --self-test` as the program")),
    ("do-not-launch", Flag("dry-run")),
    ("info", Flag("version")),
    ("report-pid", Refused("take the number from the shell's $!")),
    ("get-stack-traces report-state-on-timeout", STATE),
    ("q quiet v verbose p parseable parsable show-progress no-ready-msg no-aggregate-help", Ignored(0)),
    // Debugging and failures.
    ("debug debugger tv xterm stop-on-exec stop-in-init stop-in-app", DEBUGGER),
    ("runtime-options rtos", Directives(RUNTIME)),
    ("enable-recovery max-restarts continuous with-ft disable-auto-cleanup", NO_RECOVERY),
    ("disable-recovery enable-auto-cleanup report-child-jobs-separately", Ignored(0)),
    ("forward-signals", Refused("SIGUSR2 and the signals that end a job are always passed on; use those")),
    // Runtimes that outlast a job, and jobs that connect to each other.
    ("dvm hnp system-server singleton keepalive set-sid terminate test-suicide", NO_DAEMONS),
    ("ompi-server nameserver report-uri report-events", NO_DAEMONS),
    // Options that concern only MPI.
    ("usize pset personality initial-errhandler memory-alloc-kinds gpu-support", Ignored(1)),
    ("pmi-port", Ignored(0)),
    // Options that configure the launcher itself.
    ("mca gmca", Passed(2, OPEN_MPI)),
    ("am tune prefix launch-agent", Passed(1, OPEN_MPI)),
    ("noprefix debug-daemons debug-daemons-file leave-session-attached", Passed(0, OPEN_MPI)),
    ("d debug-devel novm do-not-resolve use-regexp", Passed(0, OPEN_MPI_4)),
    ("fwd-mpirun-port enable-instant-on-support", Passed(0, OPEN_MPI_4)),
    ("prtemca pmixmca gpmixmca omca gomca", Passed(2, OPEN_MPI_5)),
    ("amca tmpdir pmix-prefix app-pmix-prefix spawn-timeout", Passed(1, OPEN_MPI_5)),
    ("no-app-prefix hetero-nodes uniform-nodes fwd-environment", Passed(0, OPEN_MPI_5)),
    ("launcher launcher-exec bootstrap bootstrap-exec rmk topolib demux iface localhost", Passed(1, HYDRA)),
    ("enable-x disable-x profile print-all-exitcodes hybrid-hosts", Passed(0, HYDRA)),
    ("enable-hostname-propagation disable-hostname-propagation", Passed(0, HYDRA)),
];

const OUTPUT: &[Row] = &[
    ("tag rank tag-detailed tag-fullname", Flag("tag-output")),
    ("timestamp", Flag("timestamp-output")),
    ("merge-stderr-to-stdout", Flag("merge-stderr-to-stdout")),
    ("directory filename", TO_FILES),
    ("xml", NO_XML),
    ("copy nocopy raw", Ignored(0)),
];

const DISPLAY: &[Row] = &[
    ("allocation", Flag("display-allocation")),
    ("bindings", Flag("report-bindings")),
    ("map map-devel", Flag("display-map")),
    ("topo cpus", TOPOLOGY),
    ("parseable parsable physical", Ignored(0)),
];

const RUNTIME: &[Row] = &[
    ("donotlaunch", Flag("dry-run")),
    ("timeout", Valued("timeout=")),
    ("output-proctable", Flag("display-map")),
    ("error-nonzero-status recoverable autorestart continuous max-restarts notifyerrors", NO_RECOVERY),
    ("stop-on-exec stop-in-init stop-in-app", DEBUGGER),
    ("get-stack-traces report-state-on-timeout", STATE),
    ("exec-agent default-exec-agent", Refused("write the agent before the program")),
    ("show-progress spawn-timeout aggregate-help-messages report-child-jobs-separately", Ignored(0)),
];

pub fn option(name: &str) -> Option<Treatment> {
    find(OPTIONS, |known| known == name)
}

/// The first directive that starts with `abbreviation`, in any case.
pub fn directive(rows: &[Row], abbreviation: &str) -> Option<Treatment> {
    let start = abbreviation.to_ascii_lowercase();
    find(rows, |known| known.starts_with(&start))
}

fn find(rows: &[Row], matches: impl Fn(&str) -> bool) -> Option<Treatment> {
    rows.iter().find(|(names, _)| names.split(' ').any(&matches)).map(|&(_, treatment)| treatment)
}
