# Expands COSMOS files for `satrun import cosmos --erb`. Its arguments: CHARSET [NAME=VALUE]... -- FILE...
# It prints each line as PATH, US, LINE, US, TEXT, and an RS after each file. US and RS are ASCII's separators.
require 'erb'

module Satrun
  CHARSET = ARGV.shift
  SETTINGS = ARGV.shift(ARGV.index('--')).to_h { |pair| pair.split('=', 2) }
  FILES = ARGV.drop(1).map { |path| [path, File.expand_path(path)] }
  MARK = /\x01([^\x02]*)\x02/

  # Ends each line that is outside a tag with its place. Tags in a line that is all comment are dropped, as in COSMOS.
  def self.template(path, shown)
    text = File.binread(path).force_encoding(CHARSET).encode('UTF-8').delete_prefix("\uFEFF")
    raise "#{shown} is not #{CHARSET} text; name its character set with --encoding" unless text.valid_encoding?

    open = false
    text.gsub("\r\n", "\n").lines.each_with_index.map do |line, index|
      line = line.gsub('<%', '<%#') if line.match?(/\A\s*#[^%]*<%/)
      line.scan(/<%%|<%|%>/) { |sign| open = sign == '<%' }
      open || line.end_with?("-%>\n") ? line : line.sub(/\n?\z/) { |ending| "\x01#{shown}\x1F#{index + 1}\x02#{ending}" }
    end.join
  end

  def self.words_of(path, keyword)
    return [] unless File.file?(path)

    File.read(path).scrub.lines.grep(/\A\s*#{keyword}\s/i).map do |line|
      line.scan(/"[^"]*"|'[^']*'|\S+/).take_while { |word| word[0] != '#' }.drop(1).map { |word| word.gsub(/\A["']|["']\z/, '') }
    end
  end

  # What COSMOS has loaded by the time that it reads a target: gives the variables.
  def self.enter_target(path)
    target = path[%r{\A.*(?=/cmd_tlm/)}] || File.dirname(path)
    plugin = File.expand_path('../..', target)
    [File.join(plugin, '../lib'), File.join(plugin, 'lib'), File.join(target, 'lib')].each do |folder|
      $LOAD_PATH.unshift(folder) if File.directory?(folder) && File.basename(File.dirname(target)) == 'targets'
    end
    $LOAD_PATH.unshift(File.join(target, 'lib'))
    words_of(File.join(target, 'target.txt'), 'REQUIRE').each do |name, *|
      require name
    rescue StandardError, ScriptError
      next # Most need COSMOS itself, and no template needs those.
    end
    defaults = words_of(File.join(plugin, 'plugin.txt'), 'VARIABLE').to_h { |name, *value| [name, value.join(' ')] }
    defaults.merge('target_name' => File.basename(target), 'scope' => 'DEFAULT').merge(SETTINGS)
  end

  # What a template's code sees as `self`.
  class Expansion
    def initialize(path, shown)
      @path = path
      @shown = shown
      @variables = Satrun.enter_target(path)
    end

    def render(name, options = {})
      shown = File.absolute_path?(name) ? name : File.join(File.dirname(@shown), name)
      expand(File.expand_path(name, File.dirname(@path)), shown, options[:locals] || {})
    end

    def expand(path, shown, locals = {})
      scope = empty_scope
      @variables.merge(locals).each { |name, value| scope.local_variable_set(name, value) }
      erb = ERB.new(Satrun.template(path, shown), trim_mode: '-')
      erb.filename = shown
      Dir.chdir(File.dirname(path)) { erb.result(scope) }
    end

    def empty_scope
      binding
    end
  end

  # A line that code has made takes the place of the next one that has a mark.
  def self.placed(text, shown)
    place = "#{shown}\x1F1"
    text.lines.reverse.map do |line|
      place = line[MARK, 1] || place
      "#{place}\x1F#{line.gsub(MARK, '').delete("\0\r\n\x1E")}\n"
    end.reverse.join
  end

  out = $stdout.dup
  $stdout.reopen($stderr)
  FILES.each do |shown, path|
    out.write(placed(Expansion.new(path, shown).expand(path, shown), shown), "\x1E")
  rescue StandardError, ScriptError => e
    place = e.backtrace.grep(/\A.*\.txt:\d+/) { |line| line[/\A.*\.txt:\d+/] }.first
    abort [place, e.message.lines.first.sub(/ for #<.*/, '')].compact.join(': ')
  end
end
