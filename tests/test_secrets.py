"""What counts as a secret, and what only looks like one."""

import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_skill.text.patterns import MASK
from memory_skill.text.secrets import find_secrets, masked
from support.project import REPOSITORY, contents

RATES = runpy.run_path(str(REPOSITORY / "benchmarks/secrets_rates.py"))
CORPUS = list(RATES["rows"](REPOSITORY / "benchmarks/data/secrets-tune.jsonl"))
NOISE = "Zq8vN2xLp4Rt7Ks9"
ids = st.text("0123456789abcdefghjkmnpqrstvwxyz", min_size=8, max_size=8)


@pytest.mark.parametrize("value", [NOISE, "Tul1p$2021"])
@pytest.mark.parametrize(
    "form",
    [
        "DB_PASSWORD_PROD={}",
        "aws_secret_access_key   = {}",
        "dbPassword: '{}',",
        '{{"client_secret": "{}", "retries": 3}}',
        "- **Password:** `{}`",
        "| password | {} | prod |",
        "| host | Password |\n|---|---|\n| db1 | {} |",
        "| 系統 | 密碼 |\n| 後台 | {} |",
        "name,password\nana,{}",
        "password:\n  {}\nport: 5432",
        "- name: DB_PASSWORD\n  value: {}",
        "passwords:\n  ana: {}",
        "<password>{}</password>",
        "psql --password {} -h db",
        "mysql -uroot -p{} shop",
        "X-Api-Key: {}",
        "Server=db;Password={};Encrypt=true",
        "postgres://app:{}@db.example.com/app",
        "I changed the password to {} yesterday",
        "The password for ana@example.com is {}.",
        "Use {} as the password",
        "I rotated the password. The new one is {}",
        "Grafana login: viewer / {}",
        "密碼是 {}",
        "我把密码改成了{}，别外传",
        "账号密码是 admin {}",
        "测试账号 test01 / {}",
    ],
)
def test_only_the_value_is_masked(form, value):
    assert masked(form.format(value)) == form.format(MASK)


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("The password is {}.", "swordfish"),
        ("My PIN is {}", "4821"),
        ("WiFi密码{}", "88886666"),
        ("passphrase: {}", "copper kettle winter moth"),
        ("The bot uses {} now", "ghp_" + NOISE * 2),
        ("token={} and more", NOISE * 40),
    ],
)
def test_plain_long_and_unlabelled_values(form, value):
    assert masked(form.format(value)) == form.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "The report is at reports/token-budget-2026-11-02.md",
        "password_file=/run/secrets/db1",
        "partition_key=tenant_id_v2 for orders",
        f"next_page_token={NOISE}",
        "The design token is color-primary-500",
        "token: #1a2b3c",
        "The password was changed 2025-03-14",
        "The password is 16 characters long",
        "Fixed the password check in 9fceb02",
        "API_KEY=your_api_key_here",
        "password: ${DB_PASSWORD}",
        "password: z.string().min(8)",
        "The password is required.",
        "The login test fails on node18/node20",
        "| field | type |\n| password | string |",
        "- Rotate the password:\n- web01prod",
        "DB_PASSWORD=\nDB_HOST=db01prod",
        "密码是 MD5 加密的",
        "密碼有效期為 90 天",
    ],
)
def test_other_things_are_left_alone(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "evidence: PASS: 48/48 rows match",
        "--- PASS: TestHttp2Client/retry_on_503 (0.12s)",
        "PASS: verified",
        "PASS: 9e107d9d372bb6826bd81d3542a419d6 equals the source",
        "| TC-07 | PASS | step2b |",
        "| Check | Pass |\n|---|---|\n| lint | eslint9 |",
        "first_pass: complete",
        "Password: FAIL",
        "SECRET_SCAN: clean",
        "密码：8~20位",
        "tokens: 12.5k/200k",
        '{"input_tokens":8,"output_tokens":278}',
        "Latency root: cache 0c4d1e9..b72f3aa drops writes",
        "token refresh failed in run_8f3a9c2b1d",
        "session_id=1a52bbe6-a046-462f-a911-a0bf78e97b11",
        "AES 是分组密码，PKCS#5 填充",
        "对称密码是 3DES",
        "密钥是 secp256k1",
        "Handle an empty passphrase ([#3591](https://example.com/pull/3591))",
        "Change the password on root@web01 first",
        "FOUND THE ROOT CAUSE!",
        "admin useS3BackupStore was split",
        "用户需求：`Header.vue:88-102` 增加按钮",
        "用户 iPhone15/iPhone16 都能复现",
    ],
)
def test_verdicts_figures_hashes_and_names_after_a_label_stay(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("PASS: {}", "Tul1p$2021"),
        ("PASS={}", "hunter22"),
        ("USER: ana\nPASS: {}", "swordfish"),
        ("DB_PASS: {}", "swordfish"),
        ("PASSWORD={}", "OTTERS"),
        ("The token is {}", "ab/Cd+9xQ2mPz7Lw=="),
        ("İİİİİİİİİİİİİİİİİİİİİİİİİİİİİİİİİİİİİİİİ password: {}", "hunter22"),
    ],
)
def test_secrets_that_resemble_those_are_masked(form, value):
    assert masked(form.format(value)) == form.format(MASK)


def test_rates_on_the_tuning_corpus():
    caught = [RATES["is_right"](text, secret) for text, secret, _ in CORPUS if secret]
    kept = [RATES["is_right"](text, secret) for text, secret, _ in CORPUS if not secret]
    assert min(len(caught), len(kept)) >= 250
    assert sum(caught) / len(caught) >= 0.98
    assert sum(kept) / len(kept) >= 0.98


def test_masking_twice_changes_nothing():
    once = [masked(text) for text, _, _ in CORPUS]
    assert [text for text in once if find_secrets(text)] == []


@given(st.sampled_from(["password", "The token is", "密码：", "login: ana /", "pw", "api_key ="]), ids, ids)
def test_our_ids_are_never_hit(words, own, other):
    comment = f"<!-- id:{own} supersedes:{other} keywords:token,password -->"
    for mention in (comment, f"[{own}]", f"`{own}`"):
        assert not find_secrets(f"- {words} {mention}\n- [{other}] {words}")


def test_a_comment_survives_and_its_values_are_read():
    line = '- password: {0}<!-- id:k3x9q2ab when:"the password is {0}" -->'
    assert masked(line.format(NOISE)) == line.format(MASK)
    key = f"- -----BEGIN PRIVATE KEY----- <!-- id:k3x9q2ab -->\n  {NOISE}\n  -----END PRIVATE KEY-----"
    assert masked(key) == f"- {MASK} <!-- id:k3x9q2ab -->{MASK}"


def test_a_file_holds_the_same_secrets_as_its_items():
    items = ["- " + text.replace("\n", "\n  ") for text, _, _ in CORPUS]
    assert masked("\n".join(items)).split("\n") == "\n".join(map(masked, items)).split("\n")


def test_a_typed_table_and_a_value_on_the_next_line_are_masked_in_entries(project, memory):
    table = f"| host | password |\n|---|---|\n| db1 | {NOISE} |\n| db2 | swordfish |\n"
    project.write("MEMORY.md", f"{table}\n- token: #ci <!-- id:k3x9q2ab -->\n  {NOISE}\n")
    assert [problem["line"] for problem in memory.check().problems] == [3, 4, 7]
    assert [content.count(MASK) for content in contents(memory)] == [1, 1, 1]


@pytest.mark.parametrize("unit", ["/aaa", "a.", "1.", "A_", "sha", '\\"a'])
def test_no_value_takes_exponential_time(unit):
    text = f'password: aa{unit * 70}Z~ password: "{unit * 70}'
    assert masked(f"{text}\npassword: hunter2x9") == f"{masked(text)}\npassword: {MASK}"
