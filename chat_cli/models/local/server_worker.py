"""The script that ServerProcess runs: llama.cpp's server.

It reads the arguments of `_run_server` as one line of JSON on stdin, prints its URL, and exits when stdin
closes, which happens even if the parent is killed. With --check, it only loads llama.cpp and exits.
"""

import json
import os
import sys

lazy import xllamacpp

CONTEXT_TOKENS = 6144
BATCH_TOKENS = 128  # the server detects a disconnected client only between batches
LOG_LEVEL_ERROR = 1


def _run_server(
    model_path: str, kv_cache_directory: str, template: str, is_awaited: bool, api_key: str
) -> None:
    """Serve `model_path` to clients with `api_key`: print the URL, and exit when stdin closes.

    KV caches are saved in `kv_cache_directory`. An empty `template` selects the model's own chat template. If
    `is_awaited` (a question is waiting), the model loads faster at the cost of slower inference.
    """
    params = xllamacpp.CommonParams()
    params.model.path = model_path
    params.slot_save_path = kv_cache_directory + os.sep
    params.api_keys = [api_key]
    params.chat_template = template
    params.hostnames = ["127.0.0.1"]
    params.ui = False
    params.verbosity = LOG_LEVEL_ERROR
    params.n_ctx = CONTEXT_TOKENS
    # Two slots, so that a free-text request does not evict the KV cache of the long planning prompt.
    params.n_parallel = 2
    params.kv_unified = True
    params.cache_ram_mib = 0  # by default it may cache 8 GB of old prompts
    params.cache_idle_slots = False
    params.n_batch = BATCH_TOKENS
    params.n_ubatch = BATCH_TOKENS
    params.flash_attn_type = 0  # disabled, which is 25% faster on a CPU
    params.warmup = False
    params.fit_params = False
    # Repacking the weights takes seconds, and then saves 25% of each turn.
    if is_awaited:
        params.no_extra_bufts = True
    else:  # memory-mapping the file as well would keep two copies in memory
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    server = xllamacpp.Server(params)
    # The parent stops reading after the URL, and a full pipe would block the server.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    print(f"\n{server.listening_address}", flush=True)
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    try:
        if "--check" in sys.argv:
            xllamacpp.CommonParams()
        else:
            _run_server(**json.loads(sys.stdin.readline()))
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
