"""Fields, mentions, possible uses and frameworks, in the languages of `scoped`, Ruby and Elixir."""

import pytest


def short(edges):
    return {tuple(end.rpartition("::")[2] for end in edge) for edge in edges}


# In each, `use` reads a constant, a field and an enum's member, and has a variable that hides another field.
USES = {
    "A.java": """enum Coin { PENNY, POUND }
        class A { static final int LIMIT = 1; int cash, spare;
        int use(Coin coin, int spare) {
            switch (coin) { case PENNY: return cash + spare; } return A.LIMIT; } }""",
    "A.kt": """const val LIMIT = 1\nenum class Coin { PENNY, POUND }\nclass A(val cash: Int, val spare: Int) {
        fun use(spare: Int) = listOf(LIMIT, cash, spare, Coin.PENNY)\n}""",
    "A.scala": """enum Coin { case PENNY, POUND }\nobject A { val LIMIT = 1; var cash = 0; val spare = 0
        def use(spare: Int) = List(LIMIT, cash, spare, Coin.PENNY) }""",
    "A.cs": """enum Coin { PENNY, POUND } class A { const int LIMIT = 1; int cash { get; set; } int spare;
        object use(int spare) => new A { cash = LIMIT + spare + (int)Coin.PENNY }; }""",
    "A.swift": """let LIMIT = 1\nenum Coin { case PENNY, POUND }\nfunc pay(_ coin: Coin) {}
        struct A {\nvar cash = 0\nvar spare = 0
        func use(spare: Int) { print(LIMIT, cash, spare); pay(.PENNY) } }""",
    "a.c": """#define LIMIT 1\nenum Coin { PENNY, POUND }; struct A { int cash; }; int spare;
        int use(struct A *a, int spare) { return LIMIT + a->cash + spare + PENNY; }""",
    "a.php": """<?php const LIMIT = 1; enum Coin { case PENNY; case POUND; } class A { public $cash, $spare;
        function use($spare) { return [LIMIT, $this->cash, $spare, Coin::PENNY]; } }""",
    "a.dart": """const LIMIT = 1; enum Coin { PENNY, POUND } class A { int cash = 0, spare = 0;
        use(int spare) => [LIMIT, cash, spare, Coin.PENNY]; }""",
    "a.rb": """LIMIT = 1\nmodule Coin; PENNY = 1; POUND = 2; end\nclass A\n attr_reader :cash, :spare
        def use(spare) = [LIMIT, @cash, spare, Coin::PENNY]\nend""",
}


@pytest.mark.parametrize("path", USES)
def test_values_are_symbols_and_reading_one_mentions_it(repo, path):
    assert repo.write({path: USES[path]}).build()["skipped"] == []
    provided = {symbol.rpartition(".")[2] for _, symbol in short(repo.edges("provides"))}
    assert {"LIMIT", "cash", "spare", "PENNY", "POUND"} <= provided
    used = {used.rpartition(".")[2] for user, used in short(repo.edges("mentions")) if user.endswith("use")}
    assert used - {"A", "Coin"} == {"LIMIT", "cash", "PENNY"}


def test_elixirs_attributes_and_fields_are_symbols(repo):
    code = """defmodule A do\n@limit 1\n@doc false\ndefstruct [:spare, cash: 0]
        def use(%A{cash: c}), do: @limit\nend"""
    repo.write({"a.ex": code}).build()
    assert {symbol for _, symbol in short(repo.edges("provides"))} == {
        "A",
        "A.limit",
        "A.spare",
        "A.cash",
        "A.use",
    }
    assert short(repo.edges("mentions")) == {("A.use", "A"), ("A.use", "A.cash"), ("A.use", "A.limit")}


def test_a_method_keeps_the_name_that_it_shares_with_a_field(repo):
    repo.write(
        {"A.java": "class A { int size; int size() { return 0; } int other() { return size; } }"}
    ).build()
    assert short(repo.edges("provides")) == {("A.java", "A"), ("A.java", "A.size"), ("A.java", "A.other")}
    assert repo.edges("mentions") == set()


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("A.cs", "class A { void handle() {} void use(Button b) { b.Click += handle; } }"),
        ("a.c", "void handle(int n) {} void use(void) { signal(2, handle); }"),
        ("a.dart", "void handle() {} use() => Button(onTap: handle);"),
        ("A.swift", "func handle() {}\nfunc use() { run(handle) }"),
        ("a.php", "<?php class A { function handle() {} function use() { usort($a, [$this, 'handle']); } }"),
    ],
)
def test_a_function_passed_as_a_value_is_mentioned(repo, path, code):
    repo.write({path: code}).build()
    assert [tuple(end.rpartition(".")[2] for end in edge) for edge in short(repo.edges("mentions"))] == [
        ("use", "handle")
    ]
    assert repo.edges("calls") == set()


def test_a_macro_mentions_what_its_text_names(repo):
    code = 'int ring, cash, text, till;\n#define RING(till) \\\n  log(ring, till->cash, "text")'
    repo.write({"a.c": code}).build()
    assert short(repo.edges("mentions")) == {("RING", "ring")}


def test_eloquents_scopes_and_relations_are_methods(repo):
    code = """<?php use Illuminate\\Database\\Eloquent\\{Model, Relations\\HasMany};
    class Dock extends Model { function scopeOpen() {} function boats(): HasMany {} function size() {} }
    function use_it(Dock $dock) { Dock::open(); $dock->boats; $dock->size; }"""
    repo.write({"a.php": code}).build()
    assert short(repo.edges("calls")) == {("use_it", "Dock.scopeOpen"), ("use_it", "Dock.boats")}


def test_an_extern_variable_is_the_one_that_a_file_defines(repo):
    files = {"a.h": "extern int count;", "a.c": '#include "a.h"\nint count;'}
    repo.write({**files, "b.c": '#include "a.h"\nint use(void) { return count; }'}).build()
    assert repo.edges("mentions") == {("b.c::use", "a.c::count")}


POSSIBLE = {
    "A.java": """class A { void ring() {} void maybe() { Lib.get().ring(); }
        void never(String s) { s.ring(); } }""",
    "a.php": """<?php class A { function ring() {} function maybe($x) { $x->ring(); }
        function never(Lib $x) { $x->ring(); } }""",
    "a.dart": "class A { void ring() {} maybe(x) => x.ring(); never(String s) => s.ring(); }",
    "a.rb": "class A; def ring; end; def maybe(x) = x.ring; def never = Lib.ring; end",
    "a.ex": "defmodule A do\ndef ring, do: 1\ndef maybe(m), do: m.ring()\ndef never, do: Enum.ring()\nend",
}


@pytest.mark.parametrize("path", POSSIBLE)
def test_a_call_on_an_unknown_value_is_only_possible(repo, path):
    repo.write({path: POSSIBLE[path]}).build()
    answer = repo.json("callers", "A.ring")
    assert answer["callers"] == []
    assert [each["name"] for each in answer["possible"]] == [f"{path}::A.maybe"]


ROUTES = {
    "Orders.java": (
        """import org.springframework.web.bind.annotation.*;
        @RequestMapping(Orders.BASE) class Orders { static final String BASE = "/orders";
            @GetMapping void all() {}
            @PostMapping(path = {"/{id}", "/" + "new"}) void save() {}
            @RequestMapping(value = "/x", method = RequestMethod.PUT) void put() {} }
        @RequestMapping(Elsewhere.BASE) class Computed { @GetMapping("/a") void a() {} }
        @Path("/rest") class Rest { @GET @Path("{id}") void one() {} }
        interface Client { @GET("/remote") void fetch(); }""",
        {"Orders.all GET /orders", "Orders.save POST /orders/{id}", "Orders.save POST /orders/new"}
        | {"Orders.put PUT /orders/x", "Rest.one GET /rest/{id}"},
    ),
    "Orders.kt": (
        """import org.springframework.web.bind.annotation.*\n@RequestMapping("/orders")\nclass Orders {
            @GetMapping("/é/{id}", produces = ["a/b"])\n fun one(@PathVariable("id") id: Int) {}
            @RequestMapping(value = ["/x"], method = [RequestMethod.PUT])\n fun put() {}\n}""",
        {"Orders.one GET /orders/é/{id}", "Orders.put PUT /orders/x"},
    ),
    "Orders.cs": (
        """[Route("orders")] class Orders { [HttpGet("{id}")] void One() {} [HttpPost] void Save() {}
            static void Ping() {} void Map(WebApplication app) { app.MapGet("/ping", Ping); } }""",
        {"Orders.One GET /orders/{id}", "Orders.Save POST /orders", "Orders.Ping GET /ping"},
    ),
    "web.php": (
        """<?php namespace App\\Http\\Controllers; use Illuminate\\Support\\Facades\\Route;
        class Orders { function index() {} function show() {} function pay() {} function old() {} }
        class Home { function __invoke() {} }
        Route::middleware('auth')->prefix('admin')->group(function () {
            Route::group(['prefix' => 'v1'], function () {
                Route::post('/pay', [Orders::class, 'pay'])->name('p');
            });
            Route::resource('orders', Orders::class);
        });
        Route::controller(Orders::class)->group(function () { Route::put('/again', 'pay'); });
        Route::get('/old', 'Orders@old');
        Route::get('/', Home::class);
        function cached($cache) { $cache->get('key', function () {}); }""",
        {"Orders.pay POST /admin/v1/pay", "Orders.index GET /admin/orders", "Orders.old GET /old"}
        | {"Orders.show GET /admin/orders/{id}", "Home.__invoke GET /", "Orders.pay PUT /again"},
    ),
    "routes.rb": (
        """class HomeController; def index; end; end
        module Admin; class BoatsController; def index; end; def show; end; def sail; end; end
          class OarsController; def create; end; end; end
        Rails.application.routes.draw do
          root "home#index"
          match "/any" => "home#index", via: :all
          namespace :admin do
            resources :boats, except: [:index] do
              post :sail, on: :member
              resources :oars
            end
          end
        end""",
        {"HomeController.index GET /", "HomeController.index ANY /any"}
        | {
            "Admin.BoatsController.show GET /admin/boats/:id",
            "Admin.BoatsController.sail POST /admin/boats/:id/sail",
        }
        | {"Admin.OarsController.create POST /admin/boats/:boat_id/oars"},
    ),
    "router.ex": (
        """defmodule Web.Page do\ndef show(conn, _), do: conn\nend
        defmodule Web.Router do\nscope "/api", Web do\nget "/:id", Page, :show\nend\nend""",
        {"Web.Page.show GET /api/:id"},
    ),
}


@pytest.mark.parametrize("path", ROUTES)
def test_a_handler_realizes_its_route(repo, path):
    code, routes = ROUTES[path]
    repo.write({path: code}).build()
    found = short(repo.edges("realizes"))
    assert {f"{handler} {route.removeprefix('route:')}" for handler, route in found} == routes


def test_code_reads_environment_variables(repo):
    files = {
        "A.java": """class A { @Value("${FIELD:1}") int n; @Value("${a.b}") int m;
            Object o = System.getenv("JAVA"); }""",
        "a.kt": 'val a = System.getenv("KOTLIN")',
        "a.scala": 'object S { val a = sys.env.get("SCALA") }',
        "A.cs": 'class A { object a = Environment.GetEnvironmentVariable("CSHARP"); }',
        "a.swift": 'let a = ProcessInfo.processInfo.environment["SWIFT"]',
        "a.c": 'void f(char *name) { getenv("C"); getenv(name); }',
        "a.php": "<?php env('PHP', 'secret'); $_ENV['INDEX'];",
        "a.dart": "final a = Platform.environment['DART'];",
        "a.rb": 'ENV["RUBY"]; ENV.fetch("FETCH", "secret"); other.fetch("NO")',
        "a.exs": 'System.get_env("ELIXIR")',
    }
    repo.write(files).build()
    expected = "FIELD JAVA KOTLIN SCALA CSHARP SWIFT C PHP INDEX DART RUBY FETCH ELIXIR"
    assert {name for _, name in repo.edges("reads")} == {f"env:{name}" for name in expected.split()}


@pytest.mark.parametrize(
    ("path", "job", "queueing"),
    [
        ("a.rb", "class Job < ApplicationJob; def perform; end; end", "Job.set(wait: 1).perform_later(1)"),
        ("a.rb", "class JobMailer < Base; def perform; end; end", "JobMailer.perform.deliver_later"),
        ("a.php", "<?php class Job { function handle() {} }", "dispatch(new Job());"),
        (
            "a.php",
            "<?php class Job { use \\Illuminate\\Bus\\Dispatchable; function handle() {} }",
            "Job::dispatch(1);",
        ),
        ("A.java", "class Job { void execute() {} }", "class A { Object o = JobBuilder.newJob(Job.class); }"),
        ("A.cs", "BackgroundJob.Enqueue<Job>(job => job.Run());", "class Job { public void Run() {} }"),
    ],
)
def test_a_job_that_is_queued_is_called(repo, path, job, queueing):
    repo.write({path: f"{job}\n{queueing}"}).build()
    assert any(callee.startswith("Job") and "." in callee for _, callee in short(repo.edges("calls")))


def test_rails_associations_and_callbacks(repo):
    dock = "class Dock < ApplicationRecord\n has_many :ferries\n before_save :sweep, if: :wet?\n"
    files = {"dock.rb": f"{dock} def sweep = ferries\n def wet?; end\nend", "ferry.rb": "class Ferry; end"}
    repo.write(files).build()
    assert repo.edges("imports") == {("dock.rb", "ferry.rb")}
    assert short(repo.edges("mentions")) == {
        ("Dock", "Ferry"),
        ("Dock", "Dock.sweep"),
        ("Dock", "Dock.wet?"),
        ("Dock.sweep", "Dock.ferries"),
    }
