"""PyTorch's tensors and its ways to start, under torchrun."""

import torch
import torch.distributed as dist
from checks import neighbours, raises, run

import tally


def check_tensors_share_memory_both_ways(world):
    left, right = neighbours(world)
    for dtype in [torch.float32, torch.bfloat16, torch.float16, torch.int64, torch.uint8, torch.complex64]:
        array = world.zeros((2, 3), dtype)
        view = torch.from_dlpack(array)
        world.put(array[:, 1], torch.full((4,), world.pe + 1, dtype=dtype)[::2], right)
        world.barrier()
        assert view.dtype == dtype
        assert view.tolist() == [[0, left + 1, 0]] * 2
        world.sync()
        view.fill_(2)
        world.reduce(array, array)
        out = torch.zeros(3, dtype=dtype)
        world.get(out, array[0], world.pe)
        assert out.tolist() == [2 * world.n_pes] * 3
        with raises(BufferError):
            array.free()
        del view
        array.free()


def check_a_registered_tensor_may_get_other_memory(world):
    layer = torch.nn.Linear(1000, 1000).requires_grad_(False)
    shared, total = world.register(layer.weight), layer.weight.sum().item()
    layer.double()
    assert torch.from_dlpack(shared).sum().item() == total
    world.unregister(shared)


def check_negated_views_have_their_values(world):
    array, negated = world.zeros(2, torch.float32), torch.tensor([1 + 2j, 3 + 4j]).conj().imag
    world.put(array, negated, world.pe)
    world.quiet()
    assert torch.from_dlpack(array).tolist() == [-2, -4]
    with raises(ValueError, "negated"):
        world.get(negated, array, world.pe)


def check_a_registered_tensor_is_written_in_place(world):
    left, right = neighbours(world)
    own = torch.zeros(4, 100_000, dtype=torch.bfloat16)
    shared = world.register(own)
    assert torch.from_dlpack(shared).data_ptr() == own.data_ptr()
    world.put_nbi(shared[2], torch.full((100_000,), world.pe + 1.0, dtype=torch.bfloat16), right)
    world.unregister(shared)
    assert own.float().sum(dim=1).tolist() == [0, 0, 100_000 * (left + 1), 0]


def check_wrong_tensors_raise(world):
    array = world.zeros(2, torch.float16)
    with raises(TypeError, "torch.bfloat16, but float16"):
        world.put(array, torch.zeros(2, dtype=torch.bfloat16), 0)
    with raises(ValueError, "shape"):
        world.put(array, torch.zeros(3, dtype=torch.float16), 0)
    with raises(BufferError, "detach"):
        world.register(torch.zeros(2, requires_grad=True))


run(globals())

dist.init_process_group("gloo")
rank, size = dist.get_rank(), dist.get_world_size()
with tally.init_with_torch() as world:
    assert (world.pe, world.reduce_value(1)) == (rank, size)
group = dist.new_group(list(range(1, size)))
if rank > 0:
    with tally.init_with_torch(group) as world:
        assert (world.pe, world.reduce_value(1)) == (rank - 1, size - 1)
store = dist.distributed_c10d._get_default_store()
for _ in range(2):
    with tally.init_with_store(store, size - 1 - rank, size) as world:
        assert world.broadcast_value(rank, 0) == size - 1
dist.destroy_process_group()
print("started in every way")
