"""The real settings, on a database of the tests' own. Set RUNGUARD_DATABASE_URL to run on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

_data_dir = tempfile.mkdtemp(prefix="runguard-tests-")
atexit.register(shutil.rmtree, _data_dir, ignore_errors=True)
os.environ |= {"RUNGUARD_DATA_DIR": _data_dir, "RUNGUARD_SECRET_KEY": "only-for-tests-" + "0123456789" * 4}

from dashboard.site.settings import *  # noqa: E402, F403
from dashboard.site.settings import DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, since threads cannot share an in-memory database as they share a real one.
    DATABASES["default"]["TEST"] = {"NAME": f"{_data_dir}/tests.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += ";PRAGMA synchronous=OFF"

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
CELERY_BROKER_URL = "memory://localhost/"
CELERY_TASK_ALWAYS_EAGER = CELERY_TASK_EAGER_PROPAGATES = True
