"""The resident is only a cache: two checkouts that get the same edits, one with it, give the same answers."""

import os
import random
import shutil
import signal
import threading

import pytest

from tests.agent.playing import SHOP, Claude
from tests.resident.support import SpawningClaude, start, traced, wait_for_end

MODULES = ["shop.db", "shop.money", "shop.pay", "shop.utils.text", "shop.utils.more", "shop.late.part"]
PACKAGES = ["shop/late", "shop/utils"]


def path_of(module):
    return module.replace(".", "/") + ".py"


def source(chance):
    used = chance.sample(MODULES, chance.randrange(3))
    imports = "".join(f"from {module} import run as run{n}\n" for n, module in enumerate(used))
    return imports + "def run():\n" + "".join(f"    run{n}()\n" for n in range(len(used))) + "    pass\n"


def a_change(chance):
    """Something to do to each checkout."""
    path, text = path_of(chance.choice(MODULES)), source(chance)
    branch, folder = chance.choice(["main", "side"]), chance.choice(PACKAGES)

    def switch(repo):
        repo.commit()
        repo.git("checkout", "-q", branch)

    return chance.choice(
        [
            lambda repo: repo.write({path: text}),
            lambda repo: repo.write({path: text}),
            lambda repo: repo.write({path: text}),
            lambda repo: (repo.root / path).unlink(missing_ok=True),
            lambda repo: shutil.rmtree(repo.root / folder, ignore_errors=True),
            lambda repo: repo.write({".gitignore": f"{folder}\n" if branch == "side" else ""}),
            switch,
        ]
    )


def a_question(chance):
    """Something to ask, given a way to run a command and an agent."""
    path, other, text = path_of(chance.choice(MODULES)), path_of(chance.choice(MODULES)), source(chance)
    write = {"tool_name": "Write", "tool_input": {"file_path": path, "content": text}}

    def reach(run, agent):
        answer = run("impact", path, "--json").json
        return {key: answer.get(key) for key in ("error", "files", "symbols", "tests")}

    return chance.choice(
        [
            reach,
            lambda run, agent: run("callers", f"{path}::run"),
            lambda run, agent: run("path", path, other),
            lambda run, agent: run("cycles"),
            lambda run, agent: agent.send(agent.BEFORE, **write),
            lambda run, agent: agent.send(agent.BEFORE, **write),
            lambda run, agent: agent.stop(),
        ]
    )


@pytest.mark.parametrize("seed", [1, 2])
def test_same_answers_through_edits_switches_and_kills(shop, new_repo, seed):
    chance, plain, served = random.Random(seed), new_repo().write(SHOP), []
    plain.commit()
    plain.build()
    for repo in (shop, plain):
        repo.git("branch", "side")
    agent, plain_agent = SpawningClaude(shop), Claude(plain)

    def run(*arguments):
        result, is_resident = traced(shop, *arguments)
        served.append(is_resident)
        return result

    pid = start(shop)
    for step in range(1, 41):
        change, question = a_change(chance), a_question(chance)
        is_killed = step % 10 == 0
        killer = threading.Timer(chance.uniform(0, 0.1), os.kill, [pid, signal.SIGKILL])
        change(shop)
        if is_killed:
            killer.start()
        answer = question(run, agent)
        change(plain)
        assert answer == question(plain.kg, plain_agent), f"step {step}"
        if is_killed:
            killer.join()
            wait_for_end(pid)
            pid = start(shop)
    assert sum(served) + agent.served >= 10
    assert shop.kg("doctor").code == 0
