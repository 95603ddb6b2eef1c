import numpy as np

BFLOAT16: np.dtype[np.void]
