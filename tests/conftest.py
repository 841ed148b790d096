import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ.pop("OPSHEET_PATH", None)

# Many tests start a Python. Without bytecode each would compile opsheet anew, and OpenBLAS's idle threads spin.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
