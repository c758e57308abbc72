"""The named queries that compare imports with declarations."""

import json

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


def test_each_package_of_a_monorepo_answers_for_itself(repo):
    def needs(*packages):
        return json.dumps({"dependencies": dict.fromkeys(packages, "1")})

    repo.write(
        {
            "package.json": needs("shared"),
            "app/package.json": needs("react", "idle"),
            "app/a.js": "import 'react'; import 'shared'; import 'zod'",
            "app2/package.json": needs("zod", "react"),
            "app2/b.js": "import 'zod'; import 'idle'",
            "api/requirements/base.txt": "flask\n",
            "api/c.py": "import flask\n",
            "tool.py": "import flask\n",
            "d.c": "#include <curl/curl.h>\n",
        }
    ).build()
    assert rows(repo, "undeclared-dependencies") == [
        "pkg:npm/idle,1,app2/b.js",
        "pkg:npm/zod,1,app/a.js",
        "pkg:pypi/flask,1,tool.py",
    ]
    assert rows(repo, "unused-dependencies") == [
        "pkg:npm/idle,app/package.json,runtime",
        "pkg:npm/react,app2/package.json,runtime",
    ]


def test_declaring_a_packages_types_does_not_declare_its_code(repo):
    repo.write(
        {
            "package.json": '{"devDependencies": {"@types/express": "4", "@types/aws-lambda": "8"}}',
            "a.ts": """
                import express from 'express'
                import { Context } from 'aws-lambda'
                export function handle(context: Context) { express(); context.done() }
            """,
        }
    ).build()
    assert {package for file, package in repo.edges("depends_on") if file == "a.ts"} == {
        "pkg:npm/express",
        "pkg:npm/%40types/aws-lambda",
    }
    assert rows(repo, "undeclared-dependencies") == ["pkg:npm/express,1,a.ts"]
