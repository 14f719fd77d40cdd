import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

REPOSITORY = Path(__file__).parents[3]
ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
BOT, PERSON = {"login": "github-actions[bot]", "type": "Bot"}, {"login": "reviewer", "type": "User"}


class Comments(BaseHTTPRequestHandler):
    """GitHub's routes for one pull request's comments, as a workflow's token sees them."""

    def do_GET(self):
        address = urlsplit(self.path)
        if address.path == "/user":
            return self.answer(403, {})
        query = {key: int(value) for key, [value] in parse_qs(address.query).items()}
        start = (query["page"] - 1) * query["per_page"]
        return self.answer(200, self.server.comments[start : start + query["per_page"]])

    def do_POST(self):
        body, comments = (
            json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
            self.server.comments,
        )
        if self.headers["Authorization"] != "Bearer may-write":
            return self.answer(403, {})
        if self.command == "POST":
            comments.append({"id": len(comments) + 1, "user": BOT, **body})
        else:
            comments[int(self.path.rpartition("/")[2]) - 1] |= body
        return self.answer(200, {})

    do_PATCH = do_POST

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def github():
    server = HTTPServer(("127.0.0.1", 0), Comments)
    server.comments = []
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def action(store, github, tmp_path_factory):
    """Commits the project, and runs the action's last step on a checkout of that one commit."""
    scratch = tmp_path_factory.mktemp("runner")
    (scratch / "metric-contracts").symlink_to(sys.prefix)
    files = ["models", "metrics", "semantic.yml"]
    store.commit(*files)

    def run(token="may-write"):
        store.commit(*files, *(file.name for file in store.root.glob("semantic.lock")))
        shutil.rmtree(scratch / "checkout", ignore_errors=True)
        store.git("clone", "--quiet", "--depth=1", store.root.parent.as_uri(), str(scratch / "checkout"))
        step = ACTION["runs"]["steps"][-1]
        given = {name: each["default"] for name, each in ACTION["inputs"].items()}
        given |= {"project": store.root.name, "token": token}
        inputs = {
            key: given.get(re.sub(r".*inputs\.([\w-]+).*", r"\1", text), "7")
            for key, text in step["env"].items()
        }
        runner = {
            "RUNNER_TEMP": str(scratch),
            "GITHUB_API_URL": f"http://127.0.0.1:{github.server_port}",
            "GITHUB_REPOSITORY": "shop/analytics",
            "GITHUB_STEP_SUMMARY": str(scratch / "summary.md"),
        }
        done = subprocess.run(
            ["bash", "-e", "-c", step["run"]],
            cwd=scratch / "checkout",
            env=os.environ | inputs | runner,
            capture_output=True,
            text=True,
        )
        return done.returncode, done.stdout + done.stderr, (scratch / "summary.md").read_text()

    return run


def test_the_action_blocks_a_change_until_it_is_approved_and_edits_only_its_own_comment(
    store, github, action
):
    github.comments += [{"id": n + 1, "user": BOT, "body": "Coverage"} for n in range(120)]
    github.comments[3] |= {"user": PERSON, "body": f"<!-- metric-contracts {store.root.name}/ -->"}
    others = json.dumps(github.comments)
    store.edit("models/stg_orders.sql", "amount - discount", "amount + discount")
    status, log, summary = action()
    assert (status, f"::warning file={store.root.name}/models/stg_orders.sql" in log) == (1, True), log
    assert github.comments[120]["body"] == f"{github.comments[3]['body']}\n{summary}"

    store.edit("models/stg_orders.sql", "amount + discount", "amount")
    store.run("approve revenue --by controller --lock")
    assert action()[0] == 0
    assert (len(github.comments), json.dumps(github.comments[:120])) == (121, others)
    assert "**approved by:** controller" in github.comments[120]["body"]


def test_a_harmless_change_gets_no_comment_and_a_fork_still_gets_its_verdict(store, github, action):
    store.append("models/stg_orders.sql", "-- A comment.\n")
    assert action()[0] == 0
    store.edit("models/stg_orders.sql", "amount - discount", "amount")
    status, log, summary = action(token="may-only-read")
    assert (status, github.comments) == (1, [])
    assert "The comment was not written: GitHub answered 403" in log
    assert "stg_orders.net_amount" in summary


@pytest.mark.actionlint
def test_actionlint_accepts_the_action_its_steps_and_the_documented_workflows(tmp_path):
    """It reads an action's inputs but not its steps, so those are also given to it as a workflow."""
    workflows = tmp_path / ".github/workflows"
    workflows.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(REPOSITORY / "action.yml", tmp_path)
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    (workflows / "steps.yml").write_text(yaml.safe_dump(steps))
    documented = re.findall(
        r"```yaml\n(name: .*?)```", (REPOSITORY / "docs/guides/pull-requests.md").read_text(), re.S
    )
    for place, text in enumerate(documented):
        assert "OWNER/metric-contracts@main" in text
        (workflows / f"{place}.yml").write_text(text.replace("OWNER/metric-contracts@main", "./"))
    programs = REPOSITORY / ".engines/actionlint/bin"
    command = [programs / "actionlint", "-shellcheck", programs / "shellcheck"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (len(documented), done.returncode) == (2, 0), done.stdout + done.stderr
