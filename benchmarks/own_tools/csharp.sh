#!/bin/sh
# Builds csharp.cs against the Roslyn inside the .NET SDK, so that no package is needed, and runs it.
set -eu
sdk=$(dotnet --list-sdks | tail -n 1 | sed 's/^\(.*\) \[\(.*\)\]$/\2\/\1/')
roslyn=$sdk/Roslyn/bincore
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
cp "$roslyn/Microsoft.CodeAnalysis.dll" "$roslyn/Microsoft.CodeAnalysis.CSharp.dll" "$out"
cp "$roslyn/csc.runtimeconfig.json" "$out/names.runtimeconfig.json"
find "$out" "$sdk"/../../packs/Microsoft.NETCore.App.Ref/*/ref -name '*.dll' | sed 's/.*/-r:"&"/' > "$out/references"
dotnet "$roslyn/csc.dll" -nologo "@$out/references" "-out:$out/names.dll" "$(dirname "$0")/csharp.cs" >&2
dotnet "$out/names.dll"
