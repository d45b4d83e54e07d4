"""Each stated limit, just under it and just past it, and loads that must not grow with a square. All under a cap on
memory and processor time, which only a blow-up comes near."""
import resource

from harness import SANITIZED, Case

MIB = 1 << 20
TELEMETRY = 'satellite,packet,packet_id,parameter,bit_offset,bit_length,conversion\n'
COMMANDS = 'satellite,command,command_id,parameter,method,value\n'
LINK = "{adapter: frame500, command: 'tcp://127.0.0.1:9', options: {satellite: $n}, telemetry: 'udp://127.0.0.1:9'}"


def cap():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (200 if SANITIZED else 20,) * 2)
    if not SANITIZED:  # it reserves terabytes of addresses
        resource.setrlimit(resource.RLIMIT_AS, (800 * MIB,) * 2)


def rows(form, count):
    return ''.join(form.format(n=n, packet=n // 100, offset=n % 100 * 8) for n in range(count))


def fleet(count=1, defaults=''):
    return ('plugins: [frame500]\ndefaults:\n  commands: commands.csv\n  telemetry: telemetry.csv\n'
            f'  links: {{main: {LINK}}}\n  {defaults}\nsatellites:\n'
            + rows('- {{id: S{n}, vars: {{n: {n}}}}}\n', count))


class Capped(Case):
    def check(self, status=0, campaign=None, **tables):
        """Checks a small sound campaign, with these files in place of its own."""
        self.write('campaign.yaml', (campaign or fleet()).encode())
        tables = {'telemetry': TELEMETRY + ',P0,0,p0,0,32\n', 'commands': COMMANDS + ',C0,0,p0,eq,1\n',
                  'procedure': 'command\nC0\n', **tables}
        for name, text in tables.items():
            self.write(f'{name}.csv', text.encode())
        return self.satrun('check', 'campaign.yaml', 'procedure.csv', status=status, preexec_fn=cap).stderr

    def assert_limit(self, most, message, files):
        self.check(**files(most))
        self.assertIn(message, self.check(2, **files(most + 1)))


class StatedLimits(Capped):
    def test_file_size(self):
        for size, message in ((256 * MIB, 'not UTF-8 text'), (256 * MIB + 1, 'larger than 256 MiB')):
            with open(self.folder / 'hole.yaml', 'wb') as file:
                file.truncate(size)
            self.assertIn(message, self.satrun('check', 'hole.yaml', status=2, preexec_fn=cap).stderr)

    def test_row_size(self):
        self.assert_limit(64 * MIB, 'procedure.csv:2: the row is longer than 64 MiB',
                          lambda size: {'procedure': 'command,description\nC0,' + 'x' * (size - 4) + '\n'})

    def test_cells_in_a_row(self):
        self.assert_limit(16384, 'more than 16384 cells',
                          lambda count: {'procedure': 'command\nC0' + ',' * (count - 1)})

    def test_title_lines(self):
        self.assert_limit(100, 'no header', lambda count: {'procedure': 'Title\n' * count + 'command\nC0\n'})

    def test_name_length(self):
        self.assert_limit(1024, 'at most 1024 bytes',
                          lambda size: {'telemetry': TELEMETRY + f',{"P" * size},0,p0,0,8\n'})

    def test_polynomial(self):
        self.assert_limit(16, 'at most 16 coefficients',
                          lambda count: {'telemetry': TELEMETRY + f',P,0,p0,0,8,poly({"0|" * (count - 1)}1)\n'})

    def test_limit_sets(self):
        self.assert_limit(256, 'at most 256 sets', lambda count: {
            'campaign': fleet(1, 'limits: limits.csv'),
            'limits': 'parameter,set,red_high\n' + rows('p0,set{n},1\n', count - 1)})

    def test_common_criteria(self):
        self.assert_limit(256, 'more than 256 rows',
                          lambda count: {'commands': COMMANDS + ',C0,0,p0,eq,1\n' + ',*,,p0,changed\n' * count})

    def test_end_of_an_argument(self):
        self.assert_limit(MIB, 'arguments.csv:2: bit_length', lambda end: {
            'campaign': fleet(1, 'arguments: arguments.csv'),
            'arguments': f'command,argument,bit_offset,bit_length,default\nC0,last,{8 * end - 8},8,1\n'})

    def test_arguments_of_a_command(self):
        self.assert_limit(16384, 'more than 16384 arguments', lambda count: {
            'campaign': fleet(1, 'arguments: arguments.csv'),
            'arguments': 'command,argument,bit_offset,bit_length,default\n' + rows('C0,a{n},{n},1,0\n', count)})

    def test_satellites(self):
        self.assert_limit(10000, 'a list of 1 to 10000', lambda count: {'campaign': fleet(count)})

    def test_links(self):
        def links(count):
            more = rows("l{n}: {{adapter: frame500, command: 'tcp://127.0.0.1:1{n}', options: {{satellite: 1}}}}, ",
                        count - 1)
            return {'campaign': fleet().replace('{main:', '{' + more + 'main:')}
        self.assert_limit(32, 'needs from 1 to 32', links)

    def test_yaml_value(self):
        self.assert_limit(65536, 'longer than 64 KiB',
                          lambda size: {'campaign': fleet(1, f'vars: {{long: {"x" * size}}}')})

    def test_yaml_nesting(self):
        for depth, refused in ((32, False), (33, True), (1000000, True)):
            self.assertEqual('nested more than 32' in self.check(2, '[' * depth + ']' * depth), refused)

    def test_yaml_bombs(self):
        levels = ''.join(f'a{n + 1}: &a{n + 1} {{0}}' + f'*a{n}, ' * 9 + '{1}\n' for n in range(30))
        for bomb in ('a0: &a0 x\n' + levels.format('[', ']'), 'a0: &a0 {k: x}\n' + levels.format('{<<: [', ']}'),
                     f'a: &a {"x" * 65536}\nb: [{"*a, " * 100000}]', fleet(10000, f'vars: {{long: {"x" * 65536}}}')):
            self.assertIn('more than 2000000', self.check(2, bomb))

    def test_nested_blocks(self):
        self.assert_limit(32, 'more than 32 deep', lambda depth: {
            'procedure': 'action,value,command\n' + 'repeat,1\n' * depth + ',,C0\n' + 'end\n' * depth})

    def test_rows_of_a_scenario(self):
        """A last row at fault keeps the simulator from starting."""
        self.check()
        for packets, refused in ((1000, False), (1001, True)):
            self.write('campaign.sim.csv', f'command,action,packet\n{"C0|" * 999}C0,emit,{"P0|" * (packets - 1)}P0\n,x')
            said = self.satrun('sim', 'campaign.yaml', status=2, preexec_fn=cap).stderr
            self.assertEqual('over 1000000 rows' in said, refused)

    def test_calls_that_multiply(self):
        files = {f'f{n}': 'action,value\n' + f'call,f{n + 1}.csv\n' * 10 for n in range(20)}
        said = self.check(2, procedure='action,value\ncall,f0.csv\n', f20='command\nC0\n', **files)
        self.assertIn('over 2,000,000 rows', said)


class Growth(Capped):
    def test_a_fleet_whose_satellites_all_have_rows_of_their_own(self):
        self.check(
            campaign=fleet(1000, 'limits: limits.csv'),
            telemetry=TELEMETRY + rows(',P{packet},{packet},p{n},{offset},8\n', 3000)
            + rows('S{n},P0,0,p0,0,9\n', 1000),
            commands=COMMANDS + rows(',C{n},{n},p{n},eq,1\n', 3000) + rows('S{n},C1,1,p1,eq,2\n', 1000),
            limits='satellite,parameter,red_high\n' + rows(',p{n},9\n', 3000) + rows('S{n},p0,{n}\n', 1000),
            procedure='command\n' + rows('C{n}\n', 3000))

    def test_long_enums_and_tables_with_many_criteria(self):
        self.check(telemetry=TELEMETRY + f',P,0,p0,0,32,enum({rows("{n}=L{n}|", 100000)[:-1]})\n'
                   f',P,0,p1,0,32,table({rows("{n}={n}|", 100000)[:-1]})\n',
                   commands=COMMANDS + rows(',C{n},1,p0,eq,L{n}\n,C{n},,p1,eq,{n}\n', 100000))

    def test_many_commands_with_one_id(self):
        self.check(commands=COMMANDS + rows(',C{n},1,,none\n', 150000), procedure='command\n' + rows('C{n}\n', 150000))

    def test_many_faults(self):
        self.assertIn('only the first 1000 faults', self.check(2, procedure='command\n' + rows('X{n}\n', 200000)))

    def test_endless_names(self):
        for name in ('a.' * MIB, 'e\u0301' * MIB):
            said = self.check(2, procedure=f'action,parameter,method,value\ncheck,{name},eq,1\n')
            self.assertIn('unknown parameter', said)
