// Prints each file's local imports, by `go list`, and its calls of local functions, by the type checker.
//
// Usage, from the project's root: go run go.go
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

type listed struct {
	Dir, ImportPath string
	GoFiles         []string
}

var positions = token.NewFileSet()

func relative(path string) string {
	root, _ := os.Getwd()
	name, _ := filepath.Rel(root, path)
	return filepath.ToSlash(name)
}

func list() (packages []listed) {
	output, err := exec.Command("go", "list", "-e", "-json", "./...").Output()
	if err != nil {
		log.Fatal(err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var one listed
		if err := decoder.Decode(&one); err != nil {
			log.Fatal(err)
		}
		packages = append(packages, one)
	}
	return packages
}

// symbol is kg's name for a function of the project, or "".
func symbol(object types.Object) string {
	function, ok := object.(*types.Func)
	if !ok {
		return ""
	}
	file, name := relative(positions.Position(function.Pos()).Filename), function.Name()
	if file == "" || strings.HasPrefix(file, "..") {
		return ""
	}
	if receiver := function.Type().(*types.Signature).Recv(); receiver != nil {
		owner := receiver.Type()
		if pointer, ok := owner.(*types.Pointer); ok {
			owner = pointer.Elem()
		}
		named, ok := owner.(*types.Named)
		if !ok {
			return ""
		}
		name = named.Obj().Name() + "." + name
	}
	return file + "::" + name
}

func printCalls(caller string, declaration ast.Decl, info *types.Info) {
	ast.Inspect(declaration, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok {
			callee := ast.Unparen(call.Fun)
			if generic, ok := callee.(*ast.IndexExpr); ok {
				callee = generic.X
			}
			if selector, ok := callee.(*ast.SelectorExpr); ok {
				callee = selector.Sel
			}
			if name, ok := callee.(*ast.Ident); ok && symbol(info.Uses[name]) != "" {
				fmt.Printf("calls\t%s\t%s\n", caller, symbol(info.Uses[name]))
			}
		}
		return true
	})
}

func main() {
	packages, folders := list(), map[string]string{}
	for _, one := range packages {
		folders[one.ImportPath] = relative(one.Dir) + "/"
	}
	checker := types.Config{Importer: importer.ForCompiler(positions, "source", nil), Error: func(error) {}}
	for _, one := range packages {
		var files []*ast.File
		for _, name := range one.GoFiles {
			file, _ := parser.ParseFile(positions, filepath.Join(one.Dir, name), nil, 0)
			files = append(files, file)
		}
		info := &types.Info{Uses: map[*ast.Ident]types.Object{}, Defs: map[*ast.Ident]types.Object{}}
		checker.Check(one.ImportPath, positions, files, info)
		for index, file := range files {
			path := relative(filepath.Join(one.Dir, one.GoFiles[index]))
			fmt.Printf("file\t%s\n", path)
			for _, spec := range file.Imports {
				if folder, ok := folders[strings.Trim(spec.Path.Value, "\"`")]; ok {
					fmt.Printf("imports\t%s\t%s\n", path, folder)
				}
			}
			for _, declaration := range file.Decls {
				caller := path
				if function, ok := declaration.(*ast.FuncDecl); ok {
					caller = symbol(info.Defs[function.Name])
				}
				printCalls(caller, declaration, info)
			}
		}
	}
}
