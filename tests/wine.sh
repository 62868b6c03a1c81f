#!/bin/bash
# Run the tests with Windows Python under Wine, on Debian:
#
#     apt-get install wine wine64 make gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev
#     tests/wine.sh [FOLDER] [pytest arguments]
#
# What FOLDER lacks is installed into it first, which needs micromamba. The tests get an empty environment, a Chinese
# Windows (code page 936), and spaces and Chinese in the paths of Python and of every scratch folder.
set -euo pipefail

folder=${XDG_CACHE_HOME:-$HOME/.cache}/memory-skill-wine
case ${1:--} in -*) ;; *) folder=$1 && shift ;; esac
mkdir -p "$folder/home" "$folder/locales"
folder=$(cd "$folder" && pwd)
cd "$(dirname "$0")/.."
python3 -c 'import packaging, pip' || { echo "Install the project first: pip install -e '.[dev]'" >&2 && exit 1; }
drive=$folder/prefix/drive_c
python='Program Files/Python 环境'

# NumPy needs the C runtime that comes with Python. With the mount manager, each `stat` is many times slower.
# With random addresses, a new process now and then finds one taken that it needs.
# Wine takes its code page from the locale's name, and that locale need not be installed.
ln -sfn /usr/lib/locale/C.utf8 "$folder/locales/zh_CN.UTF-8"
windows() {
    env -i PATH=/usr/bin:/bin HOME="$folder/home" LOCPATH="$folder/locales" LC_ALL=zh_CN.UTF-8 \
        WINEPREFIX="$folder/prefix" WINEDEBUG=-all WINEDLLOVERRIDES='winedbg.exe,mountmgr.sys,winebus.sys=d;ucrtbase=n,b' \
        WINEPATH="C:/$python;C:/$python/Library/bin;C:/git;C:/tools;C:/tools/powershell;C:/tools/Library/usr/bin" \
        PYTHONPATH="Z:$PWD" PYTHONPYCACHEPREFIX=C:/pycache setarch --addr-no-randomize env "$@"
}
conda() {
    prefix=$1 && shift
    CONDA_OVERRIDE_WIN=10 micromamba create --yes --quiet --platform win-64 --prefix "$prefix" --channel conda-forge "$@"
}

if [ ! -d "$drive/临时 文件" ]; then
    windows wine winecfg -v win10
    for name in TEMP TMP; do windows wine reg add 'HKCU\Environment' /f /v $name /d 'C:\临时 文件' >/dev/null; done
    windows wineserver --wait
    mkdir "$drive/临时 文件"
fi
[ -e "$drive/tools/node.exe" ] || conda "$drive/tools" nodejs=22 powershell=7.5 m2-bash

if ! cmp -s requirements.lock "$drive/$python/requirements.lock"; then
    rm -rf "${drive:?}/$python"
    conda "$drive/$python" python=3.12
    rm -rf "${drive:?}/$python/lib" # laid out for Linux, and to Windows it has the same name as Lib
    rm "$drive/$python/DLLs/_wmi.pyd" # it crashes Wine 8, and `platform` does without it
    # pip would judge the markers by this system.
    python3 - >"$folder/requirements.txt" <<'END'
from packaging.requirements import Requirement
windows = dict(os_name="nt", sys_platform="win32", platform_machine="AMD64", python_full_version="3.12.0")
for wanted in (Requirement(line.strip()) for line in open("requirements.lock") if line[0] != "#"):
    if not wanted.marker or wanted.marker.evaluate(windows):
        print(f"{wanted.name}{wanted.specifier}")
END
    python3 -m pip install --quiet --no-deps --no-compile --ignore-requires-python --only-binary :all: \
        --platform win_amd64 --python-version 3.12 --target "$drive/$python/Lib/site-packages" -r "$folder/requirements.txt"
    echo 'import _winapi; del _winapi.CopyFile2' >"$drive/$python/Lib/site-packages/wine.pth" # Wine 8 lacks it too
    cp requirements.lock "$drive/$python"
fi

# Wheels built with Rust take their random bytes from a library that Wine 8 lacks.
[ -e "$drive/windows/system32/bcryptprimitives.dll" ] ||
    x86_64-w64-mingw32-gcc -shared -o "$drive/windows/system32/bcryptprimitives.dll" -x c - -lbcrypt <<'END'
#include <windows.h>
#include <bcrypt.h>
BOOL ProcessPrng(BYTE *data, SIZE_T size) { return !BCryptGenRandom(NULL, data, size, BCRYPT_USE_SYSTEM_PREFERRED_RNG); }
END

# MSYS2's git forks, which hangs in Wine 8. Git's own source builds the native program, as Git for Windows does.
if [ ! -e "$drive/git/git.exe" ]; then
    (
        rm -rf "$folder/source" && mkdir -p "$folder/source/lists/partial" "$drive/git" && cd "$folder/source"
        sed 's/^Types: deb$/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >debian.sources
        set -- -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$PWD" -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD"
        apt-get "$@" update
        apt-get "$@" source --download-only git
        tar -xf git_*.orig.tar.xz --strip-components 1
        for name in NTSecAPI Psapi tlHelp32; do echo "#include <$name.h>" | tr A-Z a-z >$name.h; done # Linux minds the case
        make -s -j2 git.exe uname_S=MINGW uname_R=3 MSYSTEM=MINGW64 CC=x86_64-w64-mingw32-gcc AR=x86_64-w64-mingw32-ar \
            RC='x86_64-w64-mingw32-windres -O coff' CFLAGS='-O0 -w' LDFLAGS='-static -s -fstack-protector' \
            NO_OPENSSL=1 NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 USE_LIBPCRE= USE_GETTEXT_SCHEME= HAVE_LIBCHARSET_H=
        for name in git-upload-pack git-receive-pack git; do cp git.exe "$drive/git/$name.exe"; done
    )
    rm -rf "$folder/source"
fi

# PowerShell needs a listed drive, and listing them was the mount manager's job.
start="import ctypes, sys, pytest; ctypes.windll.kernel32.DefineDosDeviceW(1, 'C:', '/'); sys.exit(pytest.main())"
# Python cannot use Wine's handles for files, hence the pipe. The encoding is for pytest alone: conftest.py unsets it.
windows PYTHONIOENCODING=utf-8 wine "C:/$python/python.exe" -c "$start" -rfEs --color=no -p no:cacheprovider "$@" </dev/null 2>&1 | cat
