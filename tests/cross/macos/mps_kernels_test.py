"""LibTorch has an MPS kernel for each operation of ours: mps_kernels_test.py BUILD NM WHEEL."""

import re
import sys
import unittest
from pathlib import Path

from symbols import undefined_in

BUILD, NM, WHEEL = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])

NEVER_ON_MPS = {
    "_scaled_mm.out": "MpsGpu refuses fp8",
    "_int_mm.out": "MpsGpu refuses int8",
    "_fused_sdp_choice": "prepare_attention does not ask on MPS",
}
# What ATen turns our operations into, and autograd their gradients. No symbol of ours names these.
REACHED = {
    "adaptive_avg_pool2d": ["mean.dim"],
    "batch_norm": ["native_batch_norm", "native_batch_norm_backward"],
    "conv2d": ["_mps_convolution", "mps_convolution_backward"],
    "copy_": ["_copy_from"],
    "count_nonzero": ["count_nonzero.dim_IntList"],
    "cross_entropy_loss": [
        "_log_softmax",
        "_log_softmax_backward_data",
        "nll_loss_forward",
        "nll_loss_backward",
    ],
    "dropout": ["native_dropout", "native_dropout_backward"],
    "embedding": ["index_select", "embedding_dense_backward"],
    "fft_fftn": ["_fft_c2c"],
    "fft_rfftn": ["_fft_r2c"],
    "gelu": ["gelu_backward"],
    "layer_norm": ["native_layer_norm", "native_layer_norm_backward"],
    "linear": ["linear_backward"],
    "max_pool2d": ["max_pool2d_backward"],
    "mse_loss": ["mse_loss_backward"],
    "randint.low": ["random_.from"],
    "relu": ["threshold_backward"],
    "scaled_dot_product_attention": [
        "_scaled_dot_product_attention_math_for_mps",
        "_softmax",
        "_softmax_backward_data",
    ],
    "square": ["pow.Tensor_Scalar"],
    "tanh": ["tanh_backward"],
}


def read_declarations() -> dict[str, str]:
    """ATen's own table: the text for each operation, by a name such as `add.out`."""
    table = (WHEEL / "torchgen/packaged/ATen/native/native_functions.yaml").read_text()
    entries = re.sub(r"#.*", "", table).split("\n- func: ")[1:]
    return {entry.partition("(")[0]: entry for entry in entries}


DECLARATIONS = read_declarations()


def back_ends_of(operation: str) -> set[str]:
    """Those with a kernel. One that starts with `Composite` is made of other operations."""
    text = DECLARATIONS[operation]
    lists = re.findall(r"^    ([\w, ]+): ", text.partition("  dispatch:")[2], re.MULTILINE)
    own = {name for names in lists for name in names.split(", ")}
    if delegate := re.search(r"structured_delegate: (\S+)", text):
        return own | back_ends_of(delegate[1])
    return own or ({"CPU", "CUDA"} if "ufunc_inner_loop" in text else {"CompositeImplicitAutograd"})


def runs_on_mps(operation: str) -> bool:
    return any(
        re.fullmatch(r"MPS|Composite\w+Autograd(NonFunctional)?", name)
        for name in back_ends_of(operation)
    )


def operations_used() -> set[str]:
    by_symbol = {name.replace(".", "_"): name for name in DECLARATIONS}
    symbols = "\n".join(undefined_in(NM, BUILD / "lib/hotsoak/torch.so"))
    return {
        by_symbol[name]
        for name in re.findall(r"^__ZN2at4_ops\d+(\w+?)4callE", symbols, re.MULTILINE)
    }


class MpsKernels(unittest.TestCase):
    def test_each_operation_that_the_plugin_calls_has_one(self) -> None:
        used = operations_used()
        self.assertLessEqual({"mm.out", "index_add_", "_fused_adamw_"}, used)
        self.assertEqual({name for name in used if not runs_on_mps(name)}, set(NEVER_ON_MPS))

    def test_each_operation_that_those_reach_has_one(self) -> None:
        self.assertLessEqual(set(REACHED), operations_used())
        reached = [name for names in REACHED.values() for name in names]
        self.assertEqual([name for name in reached if "MPS" not in back_ends_of(name)], [])

    def test_a_missing_kernel_is_noticed(self) -> None:
        # The second has its kernels in another entry.
        for operation in ("_int_mm", "linalg_qr"):
            self.assertFalse(runs_on_mps(operation), operation)

    def test_spmm_is_still_rightly_left_out(self) -> None:
        self.assertIn("SparseCsrCPU", back_ends_of("mm"))
        self.assertNotIn("SparseCsrMPS", back_ends_of("mm"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
