# Prints the modules and functions that each file of lib/ names, by the compiler's tracer.
# Usage, from the project's root: elixir elixir.exs
defmodule Tracer do
  def trace(event, env) do
    case event do
      {:alias_reference, _, module} -> note(env, module, nil)
      {kind, _, module, _} when kind in [:import, :require, :struct_expansion] -> note(env, module, nil)
      {:alias, _, module, _, _} -> note(env, module, nil)
      {kind, _, name, _} when kind in [:local_function, :local_macro] -> note(env, env.module, name)
      {_, _, module, name, arity} when is_integer(arity) -> note(env, module, name)
      {:on_module, _, _} -> :ets.insert(:homes, {env.module, Path.relative_to_cwd(env.file)})
      _ -> nil
    end

    :ok
  end

  defp note(env, module, name) do
    caller = Enum.join([inspect(env.module) | if(env.function, do: [elem(env.function, 0)], else: [])], ".")
    :ets.insert(:named, {{Path.relative_to_cwd(env.file), caller, module, name}})
  end
end

for table <- [:homes, :named], do: :ets.new(table, [:public, :named_table])
Code.compiler_options(tracers: [Tracer], ignore_module_conflict: true)
files = Path.wildcard("lib/**/*.ex")
{:ok, _, _} = Kernel.ParallelCompiler.compile(files)
for file <- files, do: IO.puts("file\t#{file}")

for {{file, caller, module, name}} <- :ets.tab2list(:named), {_, home} <- :ets.lookup(:homes, module) do
  IO.puts("imports\t#{file}\t#{home}")
  if name, do: IO.puts("calls\t#{file}::#{caller}\t#{home}::#{inspect(module)}.#{name}")
end
