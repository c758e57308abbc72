"""What Python's frameworks wire up."""


def pairs(repo, predicate):
    return {(s.rpartition("::")[2], o.rpartition("::")[2]) for s, o in repo.edges(predicate)}


def test_flask_and_fastapi_routes(repo):
    routers = """
import fastapi
from flask import Blueprint, Flask
class App(Flask): ...
site, shop = App("a"), Blueprint("shop", "a", url_prefix="/shop")
api = fastapi.APIRouter(prefix="/v1")
"""
    views = """
import requests
from routers import api, shop, site
@site.route("/")
def home(): ...
@shop.route("/cart/<int:id>", methods=["POST", "put"])
def cart(): ...
@api.post("/orders/{id}", tags=["a"])
@api.get("")
async def order(): ...
def old(): ...
site.add_url_rule("/old", view_func=old)
def register(app):
    @app.delete("/inner")
    def inner(): ...
@cache.get("key")
@api.get(computed)
def no_route(): requests.get("/elsewhere")
"""
    repo.write({"routers.py": routers, "views.py": views}).build()
    assert pairs(repo, "realizes") == {
        ("home", "route:GET /"),
        ("cart", "route:POST /shop/cart/<int:id>"),
        ("cart", "route:PUT /shop/cart/<int:id>"),
        ("order", "route:POST /v1/orders/{id}"),
        ("order", "route:GET /v1"),
        ("old", "route:GET /old"),
        ("register", "route:DELETE /inner"),
    }


def test_django_routes(repo):
    urls = """
from django.contrib.auth.decorators import login_required
from django.urls import include, path, re_path
from . import views
urlpatterns = [
    path("orders/<int:id>/", views.order, name="order"),
    path("", login_required(views.Home.as_view())),
    re_path(r"^old/(?P<id>\\d+)/$", view=views.order),
    path("more/", include("more.urls")),
]
"""
    views = "from django.views import View\ndef order(): ...\nclass Home(View): ..."
    repo.write({"shop/__init__.py": "", "shop/urls.py": urls, "shop/views.py": views}).build()
    assert pairs(repo, "realizes") == {
        ("order", "route:ANY /orders/<int:id>/"),
        ("Home", "route:ANY /"),
        ("order", "route:ANY /old/(?P<id>\\d+)/"),
    }


def test_environment_variables(repo):
    code = """
import os
import environ
from os import environ as variables, getenv
KEY, env = 0, environ.Env()
NAME = "D"
TIMEOUT = os.environ["A"]
def read(settings):
    return os.getenv("B"), variables.get("C", 1), getenv(NAME), "E" in os.environ, env("F"), env.int("G")
def write(settings):
    os.environ["H"] = settings.get("I") + settings["J"] + os.getenv(settings)
"""
    repo.write({"a.py": code}).build()
    assert pairs(repo, "reads") == {("a.py", "env:A"), *(("read", f"env:{name}") for name in "BCDEFG")}
    assert {s for s, o in pairs(repo, "uses") if o == "os.environ"} == {"a.py", "read", "write"}


def test_a_queued_function_is_called(repo):
    tasks = "from celery import shared_task\n" + "".join(f"@shared_task\ndef {n}(): ...\n" for n in "abcde")
    code = """
from shop import tasks
def f(app, queue, other):
    tasks.a.delay(1); tasks.b.s().apply_async(); app.send_task("shop.tasks.c"); queue.enqueue(tasks.d)
    other.delay(tasks.e); app.send_task("shop.tasks.gone")
"""
    repo.write({"shop/__init__.py": "", "shop/tasks.py": tasks, "main.py": code}).build()
    assert pairs(repo, "calls") == {("f", name) for name in "abcd"}


def test_what_is_injected_is_called_and_has_its_type(repo):
    code = """
from typing import Annotated
from fastapi import Depends
from injector import Injector
class Session:
    def commit(self): ...
    def close(self): ...
def session():
    yield Session()
def user(): ...
def order(who: Annotated[str, Depends(user)], db=Depends(session)): db.commit()
def stop(): Injector().get(Session).close()
"""
    repo.write({"a.py": code}).build()
    assert pairs(repo, "calls") == {
        ("session", "Session"),
        *(("order", name) for name in ("user", "session", "Session.commit")),
        ("stop", "Session.close"),
    }


def test_a_test_mentions_its_fixtures_and_what_it_patches(repo):
    conftest = """
import pytest
from shop import Till
@pytest.fixture(name="till")
def make_till():
    yield Till()
@pytest.fixture
def amount(): ...
"""
    test = """
from unittest.mock import patch
import pytest
@patch("shop.RATE")
@pytest.mark.parametrize("amount", [1])
def test_open(till, amount, tmp_path): till.open()
def helper(till): till.open()
"""
    shop = "RATE = 1\nclass Till:\n    def open(self): ..."
    repo.write({"shop.py": shop, "conftest.py": conftest, "tests/test_a.py": test}).build()
    assert pairs(repo, "mentions") == {("test_open", "make_till"), ("test_open", "RATE")}
    assert pairs(repo, "calls") == {("make_till", "Till"), ("test_open", "Till.open")}
