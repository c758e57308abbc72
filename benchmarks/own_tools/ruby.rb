# Prints the files that each file of lib/ requires, and the home of each constant that it names, by
# loading the library and asking Ruby. Usage, from the project's root: ruby ruby.rb

ROOT = "#{Dir.pwd}/"
$LOAD_PATH.unshift("#{ROOT}lib")
NODE = RubyVM::AbstractSyntaxTree::Node
# Ruby may report an autoloaded class at its `autoload` line, or nowhere.
FIRST_OPENED = {}.compare_by_identity
TracePoint.new(:class) { |point| FIRST_OPENED[point.self] ||= point.path }.enable

def look_up(node, nesting)
  name = node.children.last
  owner = case node.type
          when :COLON3 then Object
          when :COLON2 then node.children[0] ? look_up(node.children[0], nesting)&.first : nesting.first || Object
          when :CONST then nesting.find { |outer| outer.const_defined?(name, false) } || nesting.first || Object
          end
  return unless owner.is_a?(Module)

  value = owner.const_get(name)
  home, line = owner.const_source_location(name)
  is_autoload = home == false || (home&.start_with?(ROOT) && File.readlines(home)[line - 1].include?("autoload"))
  [value, is_autoload ? FIRST_OPENED[value] : home]
rescue NameError, LoadError
  nil
end

def required(node, file)
  call, given = node.children
  feature = given.children.compact.last if given&.type == :LIST
  return unless feature&.type == :STR && %i[require require_relative autoload].include?(call)

  feature = feature.children[0]
  $LOAD_PATH.resolve_feature_path(call == :require_relative ? File.expand_path("../#{feature}", file) : feature)&.last
end

def walk(node, nesting, file, &found)
  return unless node.is_a?(NODE)

  children = node.children
  case node.type
  when :CLASS, :MODULE
    walk(children[1], nesting, file, &found) if node.type == :CLASS
    opened = look_up(children[0], nesting)&.first
    return opened && walk(children.last, [opened, *nesting], file, &found)
  when :CONST, :COLON2, :COLON3
    value, home = look_up(node, nesting)
    return found.call(home) if home && !nesting.include?(value)
    return if home
  when :FCALL then found.call(required(node, file))
  end
  children.each { |child| walk(child, nesting, file, &found) }
end

files = Dir["lib/**/*.rb"].sort_by { |file| [file.count("/"), file] }.select do |file|
  require ROOT + file
  true
rescue LoadError, StandardError
  false
end
files.each do |file|
  puts "file\t#{file}"
  walk(RubyVM::AbstractSyntaxTree.parse_file(file), [], ROOT + file) do |home|
    puts "imports\t#{file}\t#{home.delete_prefix(ROOT)}" if home&.start_with?(ROOT)
  end
end
