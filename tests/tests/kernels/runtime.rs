//! The runtime's own PTX gives the host's results. The driver is called directly, in this process.

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::{ptr, slice};

use tally::raw::collective::{Complex, Reduction};
use tally::{bf16, f16};
use tally_cuda_sys::{CU_MEMHOSTALLOC_DEVICEMAP, CUDA_SUCCESS, CUfunction, Library};
use tally_tests::Driver;

const PTX: &str = concat!(include_str!("../../../runtime/src/memory/device/cuda/kernels.ptx"), "\0");
const BYTES: usize = 8192;

/// A kernel, and pinned memory that both it and the test can touch.
struct Kernel {
    driver: Library,
    function: CUfunction,
    memory: *mut u8,
}

impl Kernel {
    fn new(name: &CStr) -> Self {
        let path = CString::new(Driver::Cuda.stand_in().as_os_str().as_bytes()).unwrap();
        let [mut context, mut module, mut function, mut memory] = [ptr::null_mut(); 4];
        // SAFETY: the stand-in then answers to the driver's name, and each call gets what `cuda.h` asks for.
        unsafe {
            assert!(Driver::is_real() || !libc::dlopen(path.as_ptr(), libc::RTLD_NOW).is_null());
            let driver = tally_cuda_sys::load().unwrap();
            let results = [
                (driver.cuInit)(0),
                (driver.cuDevicePrimaryCtxRetain)(&mut context, 0),
                (driver.cuCtxSetCurrent)(context),
                (driver.cuModuleLoadData)(&mut module, PTX.as_ptr().cast()),
                (driver.cuModuleGetFunction)(&mut function, module, name.as_ptr()),
                (driver.cuMemHostAlloc)(&mut memory, 3 * BYTES, CU_MEMHOSTALLOC_DEVICEMAP),
            ];
            assert_eq!(results, [CUDA_SUCCESS; 6]);
            Self { driver, function, memory: memory.cast() }
        }
    }

    fn memory(&mut self) -> &mut [u8] {
        // SAFETY: that much was allocated, and no kernel runs while `self` is borrowed.
        unsafe { slice::from_raw_parts_mut(self.memory, 3 * BYTES) }
    }

    fn address(&self, offset: usize) -> u64 {
        (self.memory.addr() + offset) as u64
    }

    fn copy_word(&mut self, dest: u64, source: u64) {
        let stream = ptr::null_mut();
        // SAFETY: the stand-in checks both addresses.
        let results = unsafe {
            [(self.driver.cuMemcpyAsync)(dest, source, 8, stream), (self.driver.cuStreamSynchronize)(stream)]
        };
        assert_eq!(results, [CUDA_SUCCESS; 2]);
    }

    fn run(&mut self, blocks: u32, threads: u32, mut arguments: [u64; 6]) {
        let mut pointers = arguments.each_mut().map(|argument| ptr::from_mut(argument).cast::<c_void>());
        let (launch, stream) = (self.driver.cuLaunchKernel, ptr::null_mut());
        // SAFETY: each kernel has six parameters of at most eight bytes, and the stand-in checks every address.
        let results = unsafe {
            [
                launch(
                    self.function,
                    blocks,
                    1,
                    1,
                    threads,
                    1,
                    1,
                    0,
                    stream,
                    pointers.as_mut_ptr(),
                    ptr::null_mut(),
                ),
                (self.driver.cuStreamSynchronize)(stream),
            ]
        };
        assert_eq!(results, [CUDA_SUCCESS; 2]);
    }
}

fn built_in_reductions() -> Vec<Reduction> {
    macro_rules! each {
        ($($operator:ident),*: $types:tt) => { [$(each!($operator $types)),*].concat() };
        ($operator:ident [$($type:ty),*]) => { vec![$(Reduction::$operator::<$type>()),*] };
    }
    [
        each!(sum, prod, min, max, and, or, xor: [i8, u8, i16, u16, i32, u32, i64, u64]),
        each!(sum, prod, min, max: [f16, bf16, f32, f64]),
        each!(sum, prod: [Complex<f32>, Complex<f64>]),
    ]
    .concat()
}

#[test]
fn every_built_in_reduction_has_the_hosts_bits() {
    let (mut kernel, mut random) = (Kernel::new(c"tally_combine"), fastrand::Rng::with_seed(1));
    // These bytes make zeros of both signs, subnormal numbers, infinities and NaNs common in every format.
    let edges = [0, 0, 0, 0, 0, 0, 1, 0x3c, 0x3f, 0x7c, 0x7f, 0x80, 0x80, 0xf0, 0xff];
    for reduction in built_in_reductions() {
        for out in [0, BYTES, 2 * BYTES] {
            let byte = || if out == 0 { random.u8(..) } else { random.choice(edges).unwrap() };
            kernel.memory().fill_with(byte);
            let (mut expected, count) =
                (kernel.memory().to_vec(), BYTES / reduction.element_bytes.max(4) - 1);
            let start = expected.as_mut_ptr();
            // SAFETY: each of the three buffers holds more than `count` elements.
            unsafe { (reduction.combine)(start.add(out), start, start.add(BYTES), count) };
            let built_in = reduction.built_in.unwrap();
            let [out, left, right] = [out, 0, BYTES].map(|offset| kernel.address(offset));
            kernel.run(
                5,
                33,
                [out, left, right, count as u64, built_in.element as u64, built_in.operator as u64],
            );
            assert!(kernel.memory() == expected, "{built_in:?}");
        }
    }
}

#[test]
fn atomics_change_only_their_word_and_return_the_old_value() {
    let (mut kernel, mut random) = (Kernel::new(c"tally_atomic"), fastrand::Rng::with_seed(2));
    let mut on_device = 0;
    // SAFETY: the call only writes the address.
    assert_eq!(unsafe { (kernel.driver.cuMemAlloc)(&mut on_device, 8) }, CUDA_SUCCESS);
    for (width, mask) in [(4, u64::from(u32::MAX)), (8, u64::MAX)] {
        for (op, matches) in (0..7).flat_map(|op| [(op, false), (op, true)]) {
            let (word, operand) = (random.u64(..), random.u64(..));
            let swapped = if matches { operand } else { word };
            let new = [
                word,
                operand,
                word.wrapping_add(operand),
                word & operand,
                word | operand,
                word ^ operand,
                swapped,
            ];
            kernel.memory()[..8].copy_from_slice(&word.to_le_bytes());
            let expected = (word & mask) ^ u64::from(!matches);
            kernel.copy_word(on_device, kernel.address(0));
            kernel.run(1, 1, [on_device, width, op as u64, operand, expected, kernel.address(8)]);
            kernel.copy_word(kernel.address(0), on_device);
            let words = [new[op] & mask | word & !mask, word & mask];
            assert_eq!(
                bytemuck::cast_slice::<u8, u64>(&kernel.memory()[..16]),
                words,
                "{width} bytes, op {op}"
            );
        }
    }
}

#[test]
fn strided_copies_move_exactly_their_blocks_at_every_alignment() {
    let (mut kernel, mut random) = (Kernel::new(c"tally_copy_blocks"), fastrand::Rng::with_seed(3));
    random.fill(kernel.memory());
    for round in 0..200 {
        let [dest, source, block, dest_gap, source_gap] = [(); 5].map(|()| random.usize(..6) << (round % 5));
        let (dest, count) = (BYTES + dest, random.usize(..20));
        let (dest_stride, source_stride) = (block + dest_gap, block + source_gap);
        let mut expected = kernel.memory().to_vec();
        for index in 0..count {
            let from = source + index * source_stride;
            expected.copy_within(from..from + block, dest + index * dest_stride);
        }
        let [dest_stride, source_stride, block, count] =
            [dest_stride, source_stride, block, count].map(|n| n as u64);
        kernel.run(
            2,
            7,
            [kernel.address(dest), kernel.address(source), dest_stride, source_stride, block, count],
        );
        assert!(kernel.memory() == expected, "round {round}");
    }
}
