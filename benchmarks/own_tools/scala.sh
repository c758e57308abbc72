#!/bin/sh
# Builds and runs scala.scala. CLASSPATH holds the jars of Scala 2.11, whose own runner fails on Java 17.
set -eu
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
java scala.tools.nsc.Main -usejavacp -Xscript Main -d "$out" "$(dirname "$0")/scala.scala" >&2
java -cp "$out:$CLASSPATH" Main
