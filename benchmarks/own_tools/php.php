<?php
// Prints the files whose classes and functions each file names, by nikic/PHP-Parser's name resolver.
// Usage, from the project's root: php php.php (needs the php-parser package)
require 'PhpParser/autoload.php';

use PhpParser\{Node, NodeFinder, NodeTraverser, ParserFactory};
use PhpParser\NodeVisitor\NameResolver;

$parser = (new ParserFactory)->create(ParserFactory::PREFER_PHP7);
$homes = $named = [];
foreach (explode("\n", trim(shell_exec("git ls-files '*.php'"))) as $file) {
    $traverser = new NodeTraverser;
    $traverser->addVisitor(new NameResolver);
    $tree = $traverser->traverse($parser->parse(file_get_contents($file)));
    echo "file\t$file\n";
    $namespaces = array_column((new NodeFinder)->findInstanceOf($tree, Node\Stmt\Namespace_::class), 'name');
    foreach ((new NodeFinder)->find($tree, fn() => true) as $node) {
        if (isset($node->namespacedName) && !$node instanceof Node\Const_) {
            $homes[strtolower($node->namespacedName)][] = $file;
        } elseif ($node instanceof Node\Name && !in_array($node, $namespaces, true)) {
            $named[$file][] = strtolower($node->getAttribute('namespacedName') ?? $node);
            $named[$file][] = strtolower($node);
        }
    }
}
foreach ($named as $file => $names) {
    foreach (array_unique($names) as $name) {
        if (count($homes[$name] ?? []) == 1) echo "imports\t$file\t{$homes[$name][0]}\n";
    }
}
