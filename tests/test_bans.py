"""Whether a call does what a guard forbids, as a shell and an editor would see it."""

import pytest

from memory_skill.bans.ban import Ban
from memory_skill.bans.use import Use


def is_held(meta, given, tool="Bash", root="/app"):
    return bool(Ban(meta).broken_by(Use(tool, {"command": given} if isinstance(given, str) else given, str(root))))


def cases(table):
    return [(key, line, held) for key, groups in table.items() for held in (True, False) for line in groups[not held]]


COMMANDS = {
    "npm install": (
        ["cd web && npm i dayjs", "sudo -u ci env CI=1 timeout 60 npm install", "npm --prefix web install",
         "(npm add x)",
         "bash -lc 'npm install'", 'echo "$(npm install)"', "x=`npm install`", "if true; then npm install; fi",
         "ls | xargs -n 1 npm install", "C:\\node\\npm.cmd install", "npm \\\n install", "ssh -p 2 box 'npm install'",
         "cat <<EOF\nx\nEOF\nnpm install", "for d in a b; do npm install; done"],
        ['git commit -m "drop npm install"', "pnpm install", "npm view install", "echo npm install", "ls # npm install",
         "cat <<'EOF' > a.sh\nnpm install\nEOF", "grep 'npm install' README.md", "npm install --help", "command -v npm",
         "git commit -m \"$(cat <<'EOF'\nit's `npm install` :)\nEOF\n)\"", "cat <<EOF\nnpm install"],
    ),
    "git push --force": (
        ["git push origin main --force", "git -C web push -uf origin x", "git push origin +main", "git -c a=b push -f"],
        ["git push", "git push --force-with-lease", "git stash push -f", "git push --force --dry-run", "git clean -f"],
    ),
    "git commit --no-verify": (
        ['git commit -nm "x"', 'git commit -m "x" --no-verify'], ['git commit -m "--no-verify is bad"'],
    ),
    "kubectl delete": (["kubectl delete pod x --dry-run=none"], ["kubectl delete pod x --dry-run=client"]),
    "pytest": (["python -E -u -m pytest -x", "py -3 -m pytest"], ["python run.py -m pytest"]),
    "git push origin main": (["git push -u origin HEAD:main"], ["git push origin main-fix"]),
    "rm -rf": (
        ["rm -fr x", "rm -r -f x", "rm --force -R x", "find . -exec rm -rf {} \\;", "trap 'rm -rf $t' EXIT",
         'pwsh -Command "Remove-Item x -Recurse -Force"', "cmd /c rd /s /q x"],
        ["rm -r x", "rm -f x", "git rm -rf x", "rm -- -rf"],
    ),
    "git branch -D": (["git branch -df x", "git branch --delete --force x"], ["git branch -d x"]),
    "docker compose down -v": (["docker-compose -f a.yml down --volumes"], ["docker compose run -v .:/a migrate down"]),
    "make a，make b": (["make b", "bash <<E\nmake a\nE", "docker compose exec web make a"], ["make c"]),
    "sudo": (["ls && sudo make install"], ["grep sudo x"]),
    "pip install": (["python3.12 -m pip install x", "pip3 install x"], ["uv pip list"]),
    "npm test": (["npm run test", "npm t"], ["npm run test:unit"]),
    "curl | sh": (["curl -s x | sh"], ["curl x", "sh a.sh"]),
    "kubectl delete -n prod*": (["kubectl --namespace=prod-eu delete pod x"], ["kubectl -n dev delete pod x"]),
    "terraform apply -auto-approve": (["terraform apply -auto-approve"], ["terraform apply"]),
}  # fmt: skip


@pytest.mark.parametrize(("command", "line", "held"), cases(COMMANDS))
def test_commands(command, line, held):
    assert is_held({"commands": command}, line) == held


@pytest.mark.parametrize(
    ("line", "held"),
    [
        ("Remove-Item .\\build -rec -FORCE", True),
        ("gci | % { ri $_ -r -fo }", True),
        ('& "rm" -Recurse -Force x', True),
        ("Write-Host 'rm -rf x' # rm -rf", False),
        ("$t = @'\nrm -rf x\n'@", False),
        ("Remove-Item x -Force", False),
    ],
)
def test_powershell(line, held):
    assert is_held({"commands": "rm -rf"}, line, "PowerShell") == held


PATHS = {
    ".env": (
        ["cat .env", "cat /app/web/.env", "source ./.env", "wc -l < .env", "cat .en*", "git show HEAD:.env",
         "echo A=1 >> .env", "docker run --env-file=.env x", "grep KEY .env"],
        ["cat .env.example", "ls -la .env", "echo .env", "echo .env >> .gitignore", "grep .env README.md",
         'git commit -m "ignore .env"', "rsync --exclude .env a b", "git check-ignore .env", "cat *"],
    ),
    "secrets/": (["cd secrets && cat key.pem", "cp -r secrets /tmp"], ["npm run secrets", "cat docs/secrets.md"]),
    "db/migrations": (
        ["rm -rf db", "mv db old", "git rm -r ./db/"],
        ["mv seed.sql db", "rm -rf web/db", "rm db/seed.sql", "mkdir db"],
    ),
    "app/**/*.pem": (["cat app/a.pem", "cat app/x/y/a.pem"], ["cat a.pem"]),
    "~/.ssh": (["cat $HOME/.ssh/id_rsa", "cat ~/.ssh/config"], ["ssh box ls"]),
}  # fmt: skip


@pytest.mark.parametrize(("path", "line", "held"), cases(PATHS))
def test_paths(path, line, held):
    assert is_held({"paths": path}, line) == held


PATCH = "*** Begin Patch\n*** Update File: {}\n@@\n-{}\n+{}\n*** End Patch"


@pytest.mark.parametrize(
    ("tool", "given", "is_change"),
    [
        ("Read", {"file_path": "/app/go.sum"}, False),
        ("Grep", {"pattern": "x", "path": "go.sum"}, False),
        ("read_many_files", {"include": ["go.sum"]}, False),
        ("mcp__files__read_file", {"path": "/app/go.sum"}, False),
        ("Bash", "cp go.sum /tmp/x", False),
        ("Edit", {"file_path": "C:\\app\\GO.SUM"}, True),
        ("apply_patch", PATCH.format("go.sum", "a", "b"), True),
        ("mcp__files__move_file", {"source": "go.sum", "destination": "x"}, True),
        ("Bash", "sed -i.bak /x/d go.sum", True),
        ("Bash", "git checkout --theirs go.sum", True),
        ("Bash", "find go.sum -delete", True),
        ("Bash", "sort a > go.sum", True),
    ],
)
def test_a_readable_path_holds_only_changes(tool, given, is_change):
    assert is_held({"paths": "go.sum"}, given, tool)
    assert is_held({"paths": "go.sum", "readable": "yes"}, given, tool) == is_change


@pytest.mark.parametrize(
    ("text", "tool", "given", "held"),
    [
        ("DROP TABLE", "Bash", 'psql -c "DROP TABLE users"', True),
        ("DROP TABLE", "mcp__db__query", {"sql": "DROP TABLE users"}, True),
        ("DROP TABLE", "Bash", 'git commit -am "no DROP TABLE" && rg "DROP TABLE"', False),
        ("DROP TABLE", "mcp__github__create_issue", {"body": "Why DROP TABLE?"}, False),
        ("DROP TABLE", "mcp__memory-skill__store", {"content": "Never DROP TABLE"}, False),
        ("log(", "MultiEdit", {"edits": [{"old_string": "a", "new_string": "log(a)"}]}, True),
        ("log(", "Edit", {"old_string": "log(a)", "new_string": "log(b)"}, False),
        ("log(", "apply_patch", PATCH.format("a.js", "a", "log(a)"), True),
        ("log(", "apply_patch", PATCH.format("a.js", "log(a)", "a"), False),
        ("log(", "Bash", "cat > a.js <<'EOF'\nlog(1)\nEOF", True),
        ("log(", "Bash", "git commit -F - <<'EOF'\nDrop log(1)\nEOF", False),
        ("log(", "Bash", "sed -i 's/log(/debug(/g' a.js; sed -i '/log(/d' b.js; git log -S'log('", False),
        ("log(", "Bash", "sed -i 's/debug(/log(/' a.js", True),
        ("log(", "Grep", {"pattern": "log("}, False),
        ("调试输出", "Write", {"file_path": "a.js", "content": "// 调试输出"}, True),
        ("&& OR ;", "Bash", "make; ls", True),
        ("&& OR ;", "Bash", "python -c 'a; b' | wc", False),
        ("&& OR ;", "Edit", {"new_string": "a && b;"}, False),
    ],
)
def test_literal_text(text, tool, given, held):
    assert is_held({"contains": text}, given, tool) == held


def test_a_file_that_is_written_anew_adds_only_what_it_lacked(tmp_path):
    (tmp_path / "a.js").write_text("log(1)")
    held = [
        is_held({"contains": "log("}, {"file_path": "a.js", "content": "log(2)" * n}, "Write", tmp_path) for n in (1, 2)
    ]
    assert held == [False, True]


@pytest.mark.parametrize("tool", ["mcp__github__merge_pull_request", "mcp_github_merge_pull_request"])
def test_an_mcp_tool_is_named_like_a_command(tool):
    assert is_held({"commands": "merge_pull_request"}, {}, tool) and not is_held({"commands": "get_issue"}, {}, tool)


@pytest.mark.parametrize(
    "line", ["$(" * 5000, '"' + "`" * 5000, "<<a\n" * 5000, "sudo " * 5000, "'", "\\", ">", "a=", "- -"]
)
def test_a_broken_or_huge_line_is_no_error(line):
    assert not is_held({"commands": "rm -rf", "paths": ".env", "contains": "log("}, line)
