"""The `link` column, and polls on an ordinary link. The simulator plays the satellite."""
from harness import Case, free_port


class LinkTies(Case):
    def describe(self, commands, telemetry, adapter='ccsds', keys=''):
        links = ''.join(f"      {name}: {{adapter: {own}, lag_s: 0, {more} command: 'udp://127.0.0.1:{free_port()}', "
                        f"telemetry: 'udp://127.0.0.1:{free_port()}'}}\n"
                        for name, own, more in (('main', 'ccsds', keys), ('meter', adapter, '')))
        self.write('campaign.yaml', 'plugins: [ccsds, cfs]\nsatellites:\n  - id: A\n    commands: commands.csv\n'
                                    '    telemetry: telemetry.csv\n    links:\n' + links)
        self.write('commands.csv', 'link,command,command_id,data,timeout_s,parameter,method,value\n' + commands)
        self.write('telemetry.csv', 'link,packet,packet_id,kind,parameter,bit_offset,bit_length\n' + telemetry)

    def faults(self, procedure='command\nRANGE\n'):
        self.write('procedure.csv', procedure)
        return self.satrun('check', 'campaign.yaml', 'procedure.csv', status=2).stderr

    def test_one_id_means_something_else_on_each_link(self):
        self.describe('main,OPEN,1,00,,valve,eq,7\n'
                      'meter,RANGE,1,00,,range,eq,2\n',
                      'main,HK,9,,valve,48,8\n'
                      'meter,METER,9,,range,48,8\n')
        self.simulator('campaign.yaml')
        self.write('procedure.csv', '''
            action,command,parameter,method,value
            send,RANGE
            check,,valve,eq,0
            send,OPEN
            ''')
        run = self.run_procedure('campaign.yaml', 'procedure.csv', status=0)
        self.assertEqual([row['link'] for row in run.results()][::2], ['meter', 'main'])

    def test_what_could_go_astray_is_refused(self):
        tied = 'meter,RANGE,1,00,,range,eq,2\n', 'meter,METER,9,,range,48,8\n'
        self.describe(*tied)
        self.assertIn('the dictionary ties RANGE to link meter', self.faults('command,link\nRANGE,main\n'))
        self.describe(tied[0].replace('meter', 'metre'), tied[1])
        self.assertIn("did you mean 'meter'", self.faults())
        self.describe(tied[0], tied[1] + ',HK,9,,valve,48,8\n')
        self.assertIn('no match tells them apart', self.faults())
        self.describe(tied[0][5:], tied[1], 'cfs')
        self.assertIn('commands.csv:2: link: command RANGE needs one', self.faults())
        self.describe(tied[0], tied[1][5:], 'cfs')
        self.assertIn('telemetry.csv:2: link: packet METER needs one', self.faults())
        self.describe('main,RANGE,1,00,,range,inc,1\n', tied[1], keys='poll: {RANGE: 1},')
        self.assertIn('could pass for the proof of a step', self.faults())

    def test_an_answer_that_a_poll_brings_is_no_proof(self):
        self.describe('main,ASK,2,00,,valve,eq,7\n'
                      'main,OPEN,1,00,,valve,eq,7\n',
                      'main,HK,9,answer,valve,48,8\n', keys='poll: {ASK: 0.05},')
        self.simulator('campaign.yaml', '--ignore', 'OPEN')
        for window_s in self.windows():
            self.write('procedure.csv', f'command,timeout_s\nOPEN,{window_s}\n')
            run = self.run_procedure('campaign.yaml', 'procedure.csv', '--record')
        self.assertEqual(run.verdicts(), ['unproven'], run.transcript())
        self.assertEqual(self.start_run('rejudge', run.folder).wait().verdicts(), ['unproven'])

    def test_a_poll_must_say_that_it_leaves_the_common_counter_alone(self):
        def describe(criterion):
            self.describe(f',*,,,,accepted,inc,1\nmain,ASK,2,00,,{criterion}\nmain,PING,1,00,60,accepted,inc,1\n',
                          'main,HK,9,,valve,48,8\nmain,HK,9,,accepted,56,8\n', keys='poll: {ASK: 0.2},')

        for criterion in (',none,', ',,', 'valve,eq,0', 'valve,unchanged,'):
            describe(criterion)
            self.assertIn('give it the criterion accepted unchanged', self.faults('command\nPING\n'), criterion)
        describe('HK.accepted,unchanged,')
        self.simulator('campaign.yaml')
        self.run_procedure('campaign.yaml', 'procedure.csv', status=0)
