// What Roslyn says each file names and calls. It compiles with no symbol defined, with all that `#if` tests,
// and with each `DefineConstants` of the project files.
using System;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

var sources = Directory.GetFiles(".", "*.cs", SearchOption.AllDirectories).ToDictionary(path => path[2..], File.ReadAllText);
var conditions = Regex.Matches(string.Join("\n", sources.Values), @"^\s*#\s*(?:el)?if(.*)", RegexOptions.Multiline);
var tested = conditions.SelectMany(line => Regex.Matches(line.Groups[1].Value, @"\b[A-Z]\w+")).Select(word => word.Value);
var targets = Directory.GetFiles(".", "*.csproj", SearchOption.AllDirectories)
    .SelectMany(path => Regex.Matches(File.ReadAllText(path), "<DefineConstants[^>]*>([^<]*)"))
    .Select(list => list.Groups[1].Value.Split(';').Where(SyntaxFacts.IsValidIdentifier).ToArray());
var framework = Directory.GetFiles(Path.GetDirectoryName(typeof(object).Assembly.Location)!, "System*.dll");
string[] implicitUsings = ["", ".IO", ".Linq", ".Collections.Generic", ".Threading", ".Threading.Tasks"];

foreach (var symbols in targets.Concat([[], tested.Distinct().ToArray()]))
{
    var options = new CSharpParseOptions(LanguageVersion.Preview, preprocessorSymbols: symbols);
    var trees = sources.Select(source => CSharpSyntaxTree.ParseText(source.Value, options, source.Key)).ToList();
    var usings = CSharpSyntaxTree.ParseText(string.Concat(implicitUsings.Select(name => $"global using System{name};")), options);
    var compilation = CSharpCompilation.Create("project", [.. trees, usings], framework.Select(path => MetadataReference.CreateFromFile(path)));
    foreach (var tree in trees)
    {
        Console.WriteLine($"file\t{tree.FilePath}");
        var model = compilation.GetSemanticModel(tree);
        foreach (var name in tree.GetRoot().DescendantNodes().OfType<SimpleNameSyntax>().Where(name => !name.IsVar))
        {
            var symbol = Meaning(model, name);
            if (symbol is IMethodSymbol { MethodKind: MethodKind.Constructor }) symbol = symbol.ContainingType;
            if (symbol is not INamedTypeSymbol { IsTupleType: false }) continue;
            var homes = symbol.DeclaringSyntaxReferences.Select(part => part.SyntaxTree.FilePath).ToList();
            if (!homes.Contains(tree.FilePath)) homes.ForEach(home => Console.WriteLine($"imports\t{tree.FilePath}\t{home}"));
        }
        foreach (var call in tree.GetRoot().DescendantNodes().Where(IsCall))
        {
            var symbol = Meaning(model, call);
            if (symbol is IMethodSymbol { MethodKind: MethodKind.LocalFunction or MethodKind.DelegateInvoke }) continue;
            if (symbol is IMethodSymbol { MethodKind: MethodKind.Constructor }) symbol = symbol.ContainingType;
            foreach (var part in symbol?.DeclaringSyntaxReferences ?? [])
                Console.WriteLine($"calls\t{NameAround(call)}\t{NameAround(part.GetSyntax())}");
        }
    }
}

static ISymbol Meaning(SemanticModel model, SyntaxNode node)
{
    var found = model.GetSymbolInfo(node);
    return found.Symbol ?? (found.CandidateSymbols.Length == 1 ? found.CandidateSymbols[0] : null);
}

static bool IsCall(SyntaxNode node) => node is InvocationExpressionSyntax or BaseObjectCreationExpressionSyntax
    or ConstructorInitializerSyntax or PrimaryConstructorBaseTypeSyntax or ElementAccessExpressionSyntax;

// kg's name for the type or method that holds a node.
static string NameAround(SyntaxNode node)
{
    var parts = node.AncestorsAndSelf().Reverse().Select(each => each switch
    {
        BaseTypeDeclarationSyntax type => type.Identifier.ValueText,
        DelegateDeclarationSyntax type => type.Identifier.ValueText,
        MethodDeclarationSyntax method => method.Identifier.ValueText,
        ConstructorDeclarationSyntax => "constructor",
        DestructorDeclarationSyntax => "destructor",
        OperatorDeclarationSyntax => "operator",
        ConversionOperatorDeclarationSyntax => "conversion",
        IndexerDeclarationSyntax => "indexer",
        _ => null,
    }).OfType<string>().ToList();
    return node.SyntaxTree.FilePath + (parts.Count > 0 ? "::" + string.Join(".", parts) : "");
}
