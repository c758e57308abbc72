"""What is Ruby's own, and which gem an outside `require` or constant comes from."""

import posixpath

from kg.scan.manifests.declared import squashed
from kg.scan.project import Project, folders_above

# Projects reopen these, which does not make them the project's.
CORE_CONSTANTS = frozenset(
    """
    ARGF ARGV ArgumentError Array BasicObject Binding Class Comparable Complex ConditionVariable Data Date
    DateTime Dir ENV EOFError Encoding Enumerable Enumerator Errno Exception FalseClass Fiber File Float GC
    Hash IO IOError IndexError Integer Kernel KeyError LoadError Marshal MatchData Math Method Module
    Monitor Mutex NameError NilClass NoMethodError NotImplementedError Numeric Object ObjectSpace Proc
    Process Queue Random Range Rational Regexp RuntimeError Signal StandardError String Struct Symbol Thread
    Time TrueClass TypeError UnboundMethod Warning
    """.split()  # noqa: SIM905
)
_STANDARD_LIBRARY = frozenset(
    """
    English abbrev base64 benchmark bigdecimal bundler cgi continuation coverage csv date delegate
    did_you_mean digest drb enc enumerator erb error_highlight etc expect fcntl fiber fiddle fileutils find
    forwardable getoptlong io/console io/nonblock io/wait ipaddr irb java jruby json kconv logger mkmf
    monitor mutex_m net/ftp net/http net/https net/imap net/pop net/protocol net/smtp nkf objspace observer
    open-uri open3 openssl optionparser optparse ostruct pathname pp prettyprint pstore psych pty racc
    random rbconfig rdoc readline reline resolv resolv-replace rinda ripper rubygems securerandom set
    shellwords singleton socket stringio strscan syslog tempfile thread time timeout tmpdir tsort un
    unicode_normalize uri weakref win32 win32ole yaml zlib
    """.split()  # noqa: SIM905
)
_RAILS = {
    **{name: name for name in ("activesupport", "activerecord", "activemodel", "activejob", "activestorage")},
    **{name: name for name in ("actionview", "actionmailer", "actioncable", "actiontext", "actionmailbox")},
    **dict.fromkeys(("actioncontroller", "actiondispatch", "abstractcontroller"), "actionpack"),
}
# Gems whose name cannot be told from what is required, by the squashed start of that.
_KNOWN = {
    **_RAILS,
    "concurrent": "concurrent-ruby",
    "zip": "rubyzip",
    "test/unit": "test-unit",
    "rack/test": "rack-test",
    "net/ssh": "net-ssh",
    "google/protobuf": "google-protobuf",
}


def _declared(path: str, project: Project) -> dict[str, str]:
    """The gems that the manifests above a file name, by squashed name."""

    def gather() -> dict[str, str]:
        gems: dict[str, str] = {}
        locked: dict[str, str] = {}
        for file in (file for folder in folders_above(path) for file in project.files_in(folder)):
            if file.endswith((".gemspec", "Gemfile", "gems.rb")):
                gems |= {squashed(gem): gem for gem in project.entry(file, "gems") or ()}
            elif file.endswith("Gemfile.lock"):  # it also lists parts of the standard library
                listed = project.entry(file, "gems") or ()
                locked |= {squashed(gem): gem for gem in listed if not is_standard(gem.replace("-", "/"))}
        if "rails" in gems:  # an application declares Rails, not its parts
            locked |= {start: gems.get(gem, "rails") for start, gem in _RAILS.items()}
        return locked | gems

    return project.memo(("gems", posixpath.dirname(path)), gather, {})


def declared_gem(parts: list[str], path: str, project: Project) -> str | None:
    """The declared gem that the longest start of `rack/test/utils` or `Rack::Test::Utils` spells."""
    declared = _declared(path, project)
    for length in range(min(len(parts), 4), 0, -1):
        start = squashed("".join(parts[:length]))
        known = _KNOWN.get(squashed("/".join(parts[:length])))
        if (
            gem := declared.get(start)
            or declared.get(f"{start}ruby")
            or declared.get(f"ruby{start}")
            or known
        ):
            return gem
    return declared.get(f"{squashed(parts[0])}rails")


def is_standard(feature: str) -> bool:
    parts = feature.split("/")
    return feature == "net" or parts[0] in _STANDARD_LIBRARY or "/".join(parts[:2]) in _STANDARD_LIBRARY
