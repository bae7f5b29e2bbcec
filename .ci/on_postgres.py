"""Runs the tests that use the database again, on a PostgreSQL of their own. Arguments go to pytest."""

import os
import subprocess
import sys

from tests.support.services import Postgres

with Postgres() as postgres:
    environment = os.environ | {"RUNGUARD_DATABASE_URL": postgres.new_database()}
    sys.exit(subprocess.call([sys.executable, "-m", "pytest", "--database-only", *sys.argv[1:]], env=environment))
