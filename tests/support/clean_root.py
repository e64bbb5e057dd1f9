"""A Debian system with nothing but its required packages, in a folder, made by debootstrap.

It gets packages from where this machine does, and trusts the certificates that this machine does.
"""

import os
import platform
import shutil
import subprocess
from pathlib import Path

# The mounts exist only in the command's own namespaces, so the folder is safe to delete after it.
# The root is bound to itself because tests that make namespaces of their own need a mount point there.
ENTER = """
mount --bind "$0" "$0"; cd "$0"
mount -t proc none proc
mount -t tmpfs -o mode=755 none dev
for node in null:1:3 zero:1:5 full:1:7 random:1:8 urandom:1:9 tty:5:0 fuse:10:229; do
    IFS=: read -r name major minor <<<"$node"
    mknod -m 666 dev/$name c $major $minor
done
mkdir -m 1777 dev/shm; mkdir dev/pts
mount -t devpts -o ptmxmode=666 none dev/pts; ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd; ln -s fd/0 dev/stdin; ln -s fd/1 dev/stdout; ln -s fd/2 dev/stderr
exec chroot . bash -eu -o pipefail -c "$1"
"""
NAMESPACES = ["unshare", "--mount", "--pid", "--kill-child"]
ROOT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
COPIED = ["etc/hosts", "etc/pip.conf", "usr/local/share/ca-certificates"]
INHERITED = ["http_proxy", "https_proxy", "no_proxy", "PIP_INDEX_URL", "PIP_DEFAULT_TIMEOUT"]
APT_SETTINGS = ["Acquire::http", "Acquire::https", "Acquire::Check-Date", "Acquire::Check-Valid-Until"]


def suite():
    return platform.freedesktop_os_release().get("VERSION_CODENAME", "sid")


def mirror():
    """Where apt gets this release of Debian from, or None on another system."""
    if not shutil.which("apt-get"):
        return None
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", f"Codename: {suite()}"]
    return next(iter(subprocess.check_output(query, text=True).split()), None)


class CleanRoot:
    def __init__(self, folder):
        self.folder = folder

    def __truediv__(self, path):
        return self.folder / path

    def bootstrap(self):
        self.folder.chmod(0o755)  # pytest closes its folders to other users, whom tests act as
        command = ["debootstrap", "--variant=minbase", suite(), self.folder, mirror()]
        done = subprocess.run([*NAMESPACES, "--mount-proc", *command], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        existing = [path for path in COPIED if Path("/", path).exists()]
        subprocess.run(["cp", "-rL", "--parents", *existing, self.folder], cwd="/", check=True)
        settings = subprocess.check_output(["apt-config", "dump", "--no-empty", *APT_SETTINGS])
        (self / "etc/apt/apt.conf.d/50inherited").write_bytes(settings)
        # Installing a database must not start it: the root shares this machine's network.
        (self / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
        (self / "usr/sbin/policy-rc.d").chmod(0o755)
        (self / "etc/mtab").symlink_to("../proc/self/mounts")  # a system makes it when it starts
        self.run("apt-get update -qq")

    def copy_to(self, folder):
        subprocess.run(["cp", "-aT", self.folder, folder], check=True)
        return CleanRoot(folder)

    def run(self, script, check=True, **variables):
        """Returns the finished process. Whatever it started or mounted ends with it."""
        env = {name: os.environ[name] for name in INHERITED if name in os.environ}
        env |= {"PATH": ROOT_PATH, "HOME": "/root", "DEBIAN_FRONTEND": "noninteractive"}
        done = subprocess.run(
            [*NAMESPACES, "bash", "-eu", "-c", ENTER, self.folder, script],
            env=env | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def install(self, package):
        self.run(f"apt-get install -y -qq --no-install-recommends {package}")
