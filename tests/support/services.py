"""PostgreSQL and Redis of a test's own, on loopback. Use them with `with`; `stop` and `start` keep the port."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import redis

from tests.support.programs import require
from tests.support.server import free_port
from tests.support.waiting import eventually


class Postgres:
    def __init__(self):
        self.port, self._databases = free_port(), 0
        self._pg_ctl = require("pg_ctl")
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="runguard-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self._control("initdb", "-o", "--auth=trust --username=postgres --encoding=UTF8 --no-sync")
        return self.start()

    def __exit__(self, *error):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder}"
        self._control("start", "--log", str(self._folder / "log"), "-o", options)
        return self

    def stop(self):
        """As a crash would."""
        self._control("stop", "--mode=immediate")

    def new_database(self):
        """Its URL."""
        self._databases += 1
        server = f"postgresql://postgres@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE runguard_{self._databases}")
        return f"{server}/runguard_{self._databases}"

    def _control(self, *arguments):
        command = [self._pg_ctl, *arguments, "--silent", "--pgdata", str(self._folder / "data")]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True)


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._program = require("redis-server")

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()

    def start(self):
        command = [self._program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(self._answers)
        return self

    def stop(self):
        self._process.kill()
        self._process.wait()

    def _answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False


def scaled_environment(postgres, cache):
    """For `Server`: a new database, and Redis."""
    return {
        "RUNGUARD_DATABASE_URL": postgres.new_database(),
        "RUNGUARD_REDIS_URL": cache.url,
        "RUNGUARD_SECRET_KEY": "shared-by-the-processes-of-one-test-" + "0123456789" * 2,
    }
