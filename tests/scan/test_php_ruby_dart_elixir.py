"""PHP, Ruby, Dart and Elixir, with their manifests."""

import json

import pytest

from kg.scan.registry import load
from tests.scan.snapshot import SNAPSHOTS, check_snapshot, findings, read_files

LANGUAGES = ["php", "ruby", "dart", "elixir"]


@pytest.mark.parametrize("name", LANGUAGES)
def test_snapshot(repo, name):
    check_snapshot(repo, name)


@pytest.mark.parametrize("name", [*LANGUAGES, "operations"])
def test_a_file_cut_short_anywhere_never_fails_the_build(repo, name):
    files = read_files((SNAPSHOTS / f"{name}.txt").read_text())
    repo.write(
        {
            f"cut{end}/{path}": text[:end].encode()
            for path, text in files.items()
            for end in range(7, len(text), 23)
        }
    )
    assert repo.build()["files"] > 20


@pytest.mark.parametrize("name", [*LANGUAGES, "operations"])
def test_building_a_file_at_a_time_gives_the_graph_of_one_build(new_repo, name):
    files = {
        path: text.encode() for path, text in read_files((SNAPSHOTS / f"{name}.txt").read_text()).items()
    }
    stepwise, whole = new_repo(), new_repo()
    for path, text in files.items():
        stepwise.write({path: text}).build("--prune")
    whole.write(files).build()
    assert findings(stepwise).keys() == findings(whole).keys()
    assert {f["id"] for f in stepwise.facts()} == {f["id"] for f in whole.facts()}


def test_composer_lock_says_whose_a_namespace_is(repo):
    lock = {"packages": [{"name": "acme/odd-name", "autoload": {"psr-4": {"Tools\\Text\\": "src"}}}]}
    repo.write({"a.php": "<?php use Tools\\Text\\Slug; use Tools\\Other;"})
    assert repo.build()["unresolved"] == 2
    repo.write({"composer.lock": json.dumps(lock)}).build()
    assert repo.edges("depends_on") == {("a.php", "pkg:composer/acme/odd-name")}


def test_a_php_package_does_not_depend_on_itself(repo):
    manifest = {"name": "monolog/monolog", "autoload": {"psr-4": {"Monolog\\": "src"}}}
    repo.write({"composer.json": json.dumps(manifest), "src/A.php": "<?php use Monolog\\Missing;"}).build()
    assert repo.edges("depends_on") == set()


def test_rails_constants_need_no_require(repo):
    repo.write(
        {
            "Gemfile": 'gem "importmap-rails"',
            "app/models/user.rb": "class User < ActiveRecord::Base; end",
            "app/models/admin/user.rb": "class Admin::User; end",
            "app/jobs/admin/audit.rb": "module Admin; class Audit; def run = User.first; end; end",
            "app/jobs/mail.rb": "require 'importmap/commands'; User.first; Fake.new; Net::HTTP.get",
            "config/initializers/patch.rb": "module Net; class HTTP; def x; end; end; end",
            "spec/support/fake.rb": "class Fake; end",
        }
    ).build()
    assert repo.edges("imports") == {
        ("app/jobs/admin/audit.rb", "app/models/admin/user.rb"),
        ("app/jobs/mail.rb", "app/models/user.rb"),
    }
    assert ("app/jobs/mail.rb", "pkg:gem/importmap-rails") in repo.edges("depends_on")


def test_a_lock_file_names_gems_but_not_the_standard_library_or_the_parts_of_rails(repo):
    repo.write(
        {
            "Gemfile": "gem 'rails'",
            "Gemfile.lock": "GEM\n  specs:\n    activerecord (8.0)\n    i18n (1.14)\n    uri (1.0)\n",
            "a.rb": "require 'uri'; I18n.t(URI.parse(ActiveRecord::Base))",
        }
    ).build()
    assert {gem for file, gem in repo.edges("depends_on") if file == "a.rb"} == {
        "pkg:gem/rails",
        "pkg:gem/i18n",
    }


def test_dart_comments_are_blanked_but_not_strings():
    blanked = load("dart").without_comments("a.dart", "a /* b /* c */\nd */ '//e${f /* g */}' // h")
    assert [line.split() for line in blanked.split("\n")] == [["a"], ["'//e${f", "}'"]]


def test_a_ruby_constant_is_found_again_when_its_file_moves(repo):
    repo.write({"a.rb": "Till.new", "lib/till.rb": "class Till; end"}).build()
    repo.write({"lib/till.rb": None, "lib/shop.rb": "class Till; end"}).build("--prune")
    assert repo.edges("imports") == {("a.rb", "lib/shop.rb")}


def test_a_dart_sibling_is_local_only_in_a_workspace(repo):
    repo.write(
        {
            "a/pubspec.yaml": "name: a\ndependencies:\n  b: any\n",
            "a/lib/a.dart": "import 'package:b/b.dart';",
            "b/pubspec.yaml": "name: b",
            "b/lib/b.dart": "",
        }
    ).build()
    assert repo.edges("depends_on") == {("a/pubspec.yaml", "pkg:pub/b"), ("a/lib/a.dart", "pkg:pub/b")}
    repo.write({"pubspec.yaml": "name: all\nworkspace: [a, b]"}).build("--prune")
    assert repo.edges("depends_on") == set()
    assert repo.edges("imports") == {("a/lib/a.dart", "b/lib/b.dart")}


def test_an_elixir_module_defined_twice_is_the_one_in_the_same_project(repo):
    for app in "ab":
        repo.write({f"{app}/mix.exs": "", f"{app}/lib/repo.ex": "defmodule Repo do end"})
    repo.write({"a/lib/use.ex": "Repo.all()", "script.exs": "Repo.all()"}).build()
    assert repo.edges("imports") == {("a/lib/use.ex", "a/lib/repo.ex")}


@pytest.mark.parametrize(
    "files",
    [
        {"a.php": "<?php class A extends B { function f() { $this->g(); } } class B extends A {}"},
        {"a.rb": "class A < B; def f = g; X; end; class B < A; end"},
        {"a.dart": "export 'a.dart'; import 'a.dart'; class A extends B {f()=>g();} class B extends A {}"},
    ],
)
def test_a_circle_of_bases_ends(repo, files):
    repo.write(files).build()
    assert len(repo.edges("implements")) == 2
    assert repo.edges("calls") == set()
