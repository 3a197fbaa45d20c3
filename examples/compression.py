"""An image's best approximations of low rank: python -m examples.compression [IMAGE]"""

import sys

from matplotlib import cbook, image

from examples.service import array, print_table, relative_error, run, upload

pixels = image.imread(sys.argv[1] if sys.argv[1:] else cbook.get_sample_data("grace_hopper.jpg"))
gray = pixels[..., :3].mean(axis=2) if pixels.ndim == 3 else pixels
matrix_id = upload(gray)


def figures(rank):
    job = run("decompositions", matrix_id=matrix_id, rank=rank)
    k = job["result"]["k"]
    error = relative_error(array(job, "approximation"), gray)
    return k, 100 * job["result"]["explained"][k - 1], error, 100 * k * sum(gray.shape) / gray.size


print_table(["rank", "explained, %", "relative error", "numbers kept, %"], map(figures, (9, 23, 49, 154)))
