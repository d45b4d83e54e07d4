"""The shipped campaigns and procedures, against `satrun sim`. examples_test.c runs the long ones at full length."""
import zlib

from harness import Case, read_csv


class Examples(Case):
    def rehearse(self, config, procedure, *options, status=0, name='campaign'):
        self.copy_examples()
        campaign = f'configs/{config}/{name}.yaml'
        self.move_to_free_ports(campaign)
        self.simulator(campaign, '--period', '0.05', *options)
        return self.run_procedure(campaign, procedure, status=status)

    def test_the_traversal_proves_every_command_but_the_hazardous_one(self):
        run = self.rehearse('demo', 'procedures/traversal.csv')
        self.assertEqual(set(run.verdicts()), {'pass'})
        known = {row['command'] for row in read_csv(self.folder / 'configs/demo/commands.csv')}
        self.assertEqual(known - {row['command'] for row in run.results()}, {'*', 'DEPLOY_ARRAY'})

    def test_one_round_of_the_health_check(self):
        self.assertEqual(self.rehearse('demo', 'procedures/health-check.csv').verdicts(), ['pass'] * 6 * 3)

    def test_the_battery_cycle_at_speed_with_a_weak_cell(self):
        run = self.rehearse('demo', 'procedures/battery-cycle.csv', '--speed', '5000',
                            '--scenario', 'configs/demo/weak-cell.sim.csv', status=1, name='battery')
        self.assertEqual(run.verdicts('SAT-A'), ['pass'] * 13 + ['unproven', 'pass', 'pass'])
        weak = {row['step']: row['verdict'] for row in run.results('SAT-B')}
        self.assertEqual(weak['cell3'], 'fail')
        # After a stop, safing does not wait for a measured value to settle.
        self.assertIn(weak['load-off'], ('pass', 'unproven'))

    def test_the_heater_test_restores_the_thermostat(self):
        run = self.rehearse('demo', 'procedures/heater-test.csv', '--scenario', 'configs/demo/thermostat.sim.csv')
        self.assertEqual(run.verdicts('SAT-A'), ['pass'] * 12)
        self.assertEqual([row['arguments'] for row in run.results('SAT-A') if row['command'] == 'SET_THERMOSTAT'],
                         ['celsius=15', 'celsius=25', 'celsius=32.5', 'celsius=0'])

    def test_the_upload(self):
        run = self.rehearse('upload', 'procedures/upload.csv')
        self.assertEqual(run.verdicts(), ['pass'] * 5)
        table = (self.folder / 'procedures/thermistor-table.txt').read_bytes()
        self.assertEqual(run.results()[-1]['arguments'], f'crc={zlib.crc32(table)}')

    def test_pus_reports_and_a_time_tagged_command(self):
        run = self.rehearse('pus', 'procedures/pus.csv', '--speed', '10')
        self.assertEqual(run.verdicts(), ['pass'] * 5)
        # Yamcs's simulator shows this CRC for the inner command.
        self.assertIn(f'packet_crc={0xEE04}', run.results()[2]['arguments'])

    def test_a_pus_failure_report_fails_its_command(self):
        run = self.rehearse('pus', 'procedures/pus.csv', '--refuse', 'PING', status=1)
        self.assertEqual(run.verdicts()[0], 'fail')
        self.assertIn('FAILED', run.results()[0]['reason'])

    def test_a_batch_of_twenty(self):
        self.assertEqual(self.rehearse('fleet', 'procedures/batch.csv').verdicts(), ['pass'] * 15 * 20)

    def test_the_campaign_in_chinese(self):
        run = self.rehearse('chinese', 'configs/chinese/测试细则.csv')
        self.assertEqual(run.verdicts('试验一号'), ['pass'] * 6)
        self.assertEqual(run.results()[0]['command'], '空指令')
