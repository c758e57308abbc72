"""The named queries that compare imports with declarations."""

import pytest


@pytest.fixture
def shop(repo):
    repo.write(
        {
            "requirements.txt": "PyYAML\nbcrypt\n",
            "Gemfile": "gem 'rack'\ngem 'rubocop', group: :development\n",
            "Dockerfile": "FROM python:3\n",
            "a.py": "import os, yaml, requests\n",
            "b.py": "import requests\n",
            "c.rb": "require 'rack'\nrequire 'json'\nrequire 'nokogiri'\n",
            "vendor/lib/requirements.txt": "requests\nsix\n",
            "vendor/lib/d.py": "import numpy\n",
        }
    ).build()
    return repo


def rows(repo, name):
    result = repo.kg("sparql", "--named", name, "--format", "csv")
    assert result.code == 0, result
    return result.out.split()[1:]


def test_imported_but_not_declared(shop):
    assert rows(shop, "undeclared-dependencies") == ["pkg:pypi/requests,2,a.py", "pkg:gem/nokogiri,1,c.rb"]


def test_declared_but_not_imported(shop):
    assert rows(shop, "unused-dependencies") == [
        "pkg:gem/rubocop,Gemfile,dev",
        "pkg:pypi/bcrypt,requirements.txt,runtime",
    ]


def test_both_follow_an_edit(shop):
    shop.write({"requirements.txt": "requests\nbcrypt\n", "b.py": "import bcrypt\n", "c.rb": ""}).build(
        "--prune"
    )
    assert rows(shop, "undeclared-dependencies") == ["pkg:pypi/pyyaml,1,a.py"]
    assert rows(shop, "unused-dependencies") == [
        "pkg:gem/rack,Gemfile,runtime",
        "pkg:gem/rubocop,Gemfile,dev",
    ]
