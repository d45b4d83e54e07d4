"""Satellites that share a chamber or a meter: turns, `together`, and what a failure of one part costs."""
import json
import os
import signal
import threading

from bench_case import CLEANUP, OFF, ON, SET, SLOW, STATE, VENT, Bench, guard, row, wait
from harness import LONG_LAG_S, free_port, wait_until
from harness.fleet import HOUSEKEEPING, NOOP, SAFE, children, events, is_alive
from harness.instruments import Supply
from harness.waiting import WINDOWS_S


class SharedChamber(Bench):
    def setUp(self):
        super().setUp()
        self.a, self.b = self.add_satellite('A'), self.add_satellite('B')
        self.oven = self.add_equipment('TVAC', 'oven', 'AB')

    def test_one_step_at_a_time(self):
        self.oven.on(SET, lambda command: self.oven.front.later(0.3, lambda: self.oven.put(STATE, 1, command.data[:1])))
        run = self.bench(row('oven.SET', arguments='level=1', satellite='A'),
                         row('oven.SET', arguments='level=2', satellite='B'),
                         arguments=['--record']).wait(0)
        self.assertEqual(run.verdicts(), ['pass', 'pass'])
        first, second = sorted(events(run.folder, 'intent'), key=lambda event: event['utc'])
        result = next(event for event in events(run.folder, 'result') if event['satellite'] == first['satellite'])
        self.assertGreaterEqual(second['utc'], result['utc'])
        self.assertIn('No verdict has changed', self.start_run('rejudge', run.folder).wait(0).stdout)

    def test_together_goes_out_once_in_each_round(self):
        run = self.bench(row(action='for', arguments='n', value='3|4'), wait(0.2, 'B'), row('NOOP'),
                         row('oven.SET', arguments='level=$n', together='yes'), row(action='end'),
                         arguments=['--record']).wait(0)
        self.assertEqual(run.verdicts(), ['pass'] * 8)
        self.assertEqual([command.data[0] for command in self.oven.commands], [3, 4])
        self.assertIn('No verdict has changed', self.start_run('rejudge', run.folder).wait(0).stdout)

    def test_a_borrowed_value_is_judged_again_unless_the_correction_bears_on_it(self):
        self.equipment[0]['links']['lan']['lag_s'] = LONG_LAG_S
        self.oven.put(STATE, 1, b'\x07')
        run = self.bench(row(action='check', parameter='mode', method='eq', value=77, timeout_s=3600, satellite='B'),
                         row(action='check', parameter='oven.level', method='eq', value=7, timeout_s=60),
                         row(action='set', arguments='old=@oven.level'), row('oven.SET', arguments='level=5'), CLEANUP,
                         row('oven.SET', arguments='level=$old', together='yes'), row('SAFE'))
        self.a.wait_for_commands()
        run.send_signal(signal.SIGINT)
        restored = run.wait(1).verdicts('B')[-2]
        self.assertIn(restored, ('pass', 'unproven'))  # safing waits for no baseline
        self.assertEqual([command.data[0] for command in self.oven.commands], [5, 7])
        for name, conversion, verdict in (('amps', 'poly(1|1)', restored), ('level', 'poly(0|1.01)', 'error')):
            self.write('bench-telemetry.csv', 'packet,packet_id,parameter,bit_offset,bit_length,conversion\n' + ''.join(
                f'STATE,{STATE},{one},{8 * i},8,{conversion * (one == name)}\n'
                for i, one in enumerate(('on', 'level', 'amps'))))
            again = self.start_run('rejudge', run.folder, '--campaign', 'campaign.yaml').wait(1)
            self.assertEqual(again.verdicts('B')[-2], verdict, again.transcript())

    def test_send_goes_out_once_for_each_piece_of_equipment(self):
        self.add_satellite('C')
        other = self.add_equipment('TVAC2', 'oven', 'C')
        self.write_bench()
        self.assertEqual(self.start_run('send', 'campaign.yaml', 'oven.ON', '--all').wait(0).verdicts(), ['pass'] * 3)
        self.start_run('send', 'campaign.yaml', 'oven.OFF', '--only', 'A', '--only', 'B').wait(0)
        self.assertEqual((self.oven.command_ids(), other.command_ids()), ([ON, OFF], [ON]))
        self.start_run('send', 'campaign.yaml', 'NOOP', '--all').wait(0)
        self.assertEqual((self.a.command_ids(), self.b.command_ids()), ([NOOP], [NOOP]))

    def test_together_is_not_repeated_after_a_kill(self):
        run = self.bench(row('oven.SLOW', together='yes', on_fail='warn'), row('oven.ON', together='yes'))
        self.oven.wait_for_commands()
        self.kill(run)
        self.assertEqual(self.resume(run).wait(1).verdicts(), ['error', 'pass'] * 2)
        self.assertEqual(self.oven.command_ids(), [SLOW, ON])

    def test_crash_of_one_satellite_leaves_the_chamber_to_the_other(self):
        run = self.bench(guard('oven.amps', 'lt', 5), row('oven.SLOW', satellite='A'), row('oven.ON', together='yes'),
                         CLEANUP,
                         row('oven.OFF', together='yes'))
        self.oven.wait_for_commands()
        os.kill(self.worker_of(run, self.a), signal.SIGKILL)
        run.wait(1)
        self.assertEqual(run.verdicts('B')[0], 'pass')
        self.assertEqual((self.oven.command_ids(), self.oven.front.connections_seen), ([SLOW, ON, OFF], 1))

    def test_last_one_sends_cleanup_without_a_supervisor(self):
        run = self.bench(guard('mode', 'lt', 50), row('oven.ON', together='yes'), wait(600), CLEANUP,
                         row('oven.OFF', together='yes'), row('SAFE'))
        self.oven.wait_for_commands()
        self.wait_for_events(run, 'result', 2)
        workers = self.kill_supervisor(run)
        self.a.put(HOUSEKEEPING, 1, b'\x63')
        wait_until(lambda: SAFE in self.a.command_ids(), 'the first to go on')
        self.assertEqual(self.oven.command_ids(), [ON])
        self.b.put(HOUSEKEEPING, 1, b'\x63')
        wait_until(lambda: not any(map(is_alive, workers)), 'the workers to end')
        resumed = self.resume(run).wait(1)
        self.assertEqual(self.oven.command_ids(), [ON, OFF])
        self.assertEqual([resumed.results(name)[2]['delivery'] for name in 'AB'], ['not_sent', 'accepted'])

    def test_urgent_cleanup_takes_the_turn(self):
        run = self.bench(row(action='guard', satellite='B', parameter='mode', method='lt', value=50), wait(600, 'B'),
                         row('oven.SLOW', satellite='A'), CLEANUP, row('oven.VENT', satellite='B'))
        self.oven.wait_for_commands()
        self.b.put(HOUSEKEEPING, 1, b'\x63')
        run.wait(1)
        self.assertEqual(self.oven.command_ids(), [SLOW, VENT])
        self.assertIn('the cleanup of B needed TVAC', run.results('A')[0]['reason'])

    def test_dead_and_hung_instruments_cost_only_their_users(self):
        self.add_satellite('C')
        self.add_equipment('DEAD', 'psu', 'A').front.stop_listening()
        self.add_equipment('HUNG', 'psu', 'B').on(ON, status=None)
        self.add_equipment('GOOD', 'psu', 'C')
        run = self.bench(row('psu.ON', timeout_s=0.5, satellite='A|B'), row('psu.ON', satellite='C'),
                         row('NOOP')).wait(1)
        self.assertEqual([run.verdicts(name) for name in 'ABC'],
                         [['error', 'not_run'], ['error', 'not_run'], ['pass', 'pass']])

    def test_a_satellites_own_report_has_the_alarms_of_its_equipment(self):
        self.write('bench-limits.csv', 'parameter,red_high\namps,5\n')
        self.add_equipment('PSU', 'psu', 'A', limits='bench-limits.csv', calibration_due='2001-02-03').put(
            STATE, 2, b'\x09')
        run = self.bench(row('psu.ON', satellite='A'), row('NOOP')).wait(1)
        own = self.satrun('report', run.folder, '--satellite', 'A', status=1).stdout
        self.assertIn('PSU, STATE.amps', own)
        self.assertIn('Calibration overdue: PSU', own)
        self.assertNotIn('PSU', self.satrun('report', run.folder, '--satellite', 'B', status=0).stdout)
        self.assertIn('TVAC', (run.folder / 'report-B.html').read_text(encoding='utf-8'))

    def test_failed_repeats_a_satellite_with_its_equipment(self):
        self.a.on(NOOP)
        first = self.bench(row('oven.VENT', together='yes'), row('NOOP', timeout_s=0.3, satellite='A')).wait(1)
        self.a.on(NOOP, lambda command: self.a.add(HOUSEKEEPING, 0))
        again = self.run_procedure('campaign.yaml', 'procedure.csv', '--failed', first.folder)
        self.assertEqual({result['satellite'] for result in again.results()}, {'A'})
        self.assertEqual(self.oven.command_ids(), [VENT, VENT])

    def test_only_claims_what_the_chosen_satellites_have(self):
        self.add_satellite('C')
        first = self.bench(row('NOOP'), wait(600), arguments=['--only', 'A'])
        self.a.wait_for_commands()
        self.write('short.csv', 'command\nNOOP\n')
        self.assertIn('TVAC', self.run_procedure('campaign.yaml', 'short.csv', '--only', 'B', status=2).stderr)
        self.run_procedure('campaign.yaml', 'short.csv', '--only', 'C', status=0)
        self.assertIsNone(first.status)


class SharedMeter(Bench):
    """It speaks SCPI."""

    def setUp(self):
        super().setUp()
        self.meter = Supply(self)
        self.meter.answers.update({'CH1?': '1', 'CH2?': '2'})
        self.write('meter-commands.csv', 'command,command_id,text,method\nREAD,1,CH$n?,none\nOFF,2,OUTP OFF,none\n')
        self.write('meter-arguments.csv', 'command,argument,type\nREAD,n,uint\n')
        self.write('meter-telemetry.csv', 'packet,packet_id,kind,parameter,field\nCHANNEL,1,answer,value,1\n')
        tables = {table: f'meter-{table}.csv' for table in ('commands', 'arguments', 'telemetry')}
        link = {'adapter': 'scpi', 'command': self.meter.address, 'telemetry': self.meter.address, 'lag_s': 0,
                'stale_after_s': 0.5}
        self.equipment.append({'id': 'METER', **tables, 'links': {'lan': link}})
        for name in 'AB':
            self.add_satellite(name)
            self.maps[name] = {'meter': 'METER'}
        self.goes_on = threading.Event()
        self.addCleanup(self.goes_on.set)

    def bench(self, *rows):
        return super().bench(*rows, plugins=('frame500', 'scpi'))

    def test_late_answer_does_not_go_to_the_next_user(self):
        self.meter.before = lambda line: self.goes_on.wait(60) and None if line == 'CH1?' else None
        # A's query must get through the meter's worker within its window, or there is no late answer.
        for window_s in WINDOWS_S:
            self.goes_on.clear()
            self.meter.heard.clear()
            run = self.bench(row('meter.READ', arguments='n=2', satellite='B'), row(action='sync'),
                             row('meter.READ', arguments='n=1', satellite='A', timeout_s=window_s, on_fail='warn'),
                             row(action='sync'), row('meter.OFF', satellite='B', timeout_s=60),
                             row(action='check', satellite='B', parameter='meter.value', method='eq', value=2))
            wait_until(lambda: 'CH2?' in self.meter.heard, "B's query")
            wait_until(lambda: [one['satellite'] for one in events(run.folder, 'intent')].count('B') == 2, "B's OFF")
            self.goes_on.set()
            run.wait()
            if 'CH1?' in self.meter.heard:
                break
        self.assertIn('CH1?', self.meter.heard)
        self.assertEqual(run.verdicts('B'), ['unjudged', 'unjudged', 'pass'])

    def swap_during_a_step(self, timeout_s=60):
        """The step on A stays open. The next one must not reach the other instrument."""
        self.meter.answers['*IDN?'] = 'ACME,PS30\tfirst,1,1'
        run = self.bench(row('meter.READ', arguments='n=1', satellite='A'),
                         row('NOOP', satellite='A', parameter='meter.value', method='eq', value=7, timeout_s=600,
                             on_fail='warn'),
                         row('meter.READ', arguments='n=2', satellite='A', timeout_s=timeout_s))
        wait_until(lambda: 'CH1?' in self.meter.heard, 'the first query')
        self.wait_for_events(run, 'intent', 2)
        self.meter.answers['*IDN?'] = 'ACME,PS30,second,1'
        return run

    def test_identity_is_kept_across_a_new_worker_and_a_resume(self):
        run = self.swap_during_a_step(timeout_s=1)
        os.kill(children(run.pid)[-1], signal.SIGKILL)
        self.wait_for_events(run, 'identity', 2)
        self.wait_for_events(run, 'plugin_note')
        self.assertIn('in place of ACME,PS30', events(run.folder, 'plugin_note')[0]['text'])
        self.kill(run)
        self.assertEqual(self.resume(run).wait(1).verdicts('A')[-1], 'error')
        self.assertNotIn('CH2?', self.meter.heard)

    def test_resume_takes_the_same_instrument(self):
        run = self.swap_during_a_step()
        self.kill(run)
        self.meter.answers['*IDN?'] = 'ACME,PS30\tfirst,1,1'
        self.resume(run).wait()
        self.assertIn('CH2?', self.meter.heard)

    def test_resume_takes_a_replacement_that_is_named(self):
        run = self.swap_during_a_step()
        self.kill(run)
        campaign = json.loads((self.folder / 'campaign.yaml').read_text())
        campaign['equipment'][0]['links']['lan']['options'] = {'identity': 'ACME,PS30,second,1'}
        self.write('campaign.yaml', json.dumps(campaign))
        self.resume(run, '--inputs', 'current').wait()
        self.assertIn('CH2?', self.meter.heard)

    def test_off_does_not_wait_out_the_timeout_of_a_hung_instrument(self):
        self.meter.before = lambda line: self.goes_on.wait(600) and None if line == 'OUTP OFF' else None
        self.off_follows_a_stop()

    def test_off_does_not_wait_out_the_timeout_of_a_dead_instrument(self):
        dead = f'tcp://127.0.0.1:{free_port()}'
        self.equipment[0]['links']['lan'].update(command=dead, telemetry=dead)
        self.off_follows_a_stop()

    def off_follows_a_stop(self):
        psu = self.add_equipment('PSU', 'psu', 'A')
        self.bench(row('psu.ON', satellite='A'), row(action='fail', description='stop'), CLEANUP,
                   row('meter.OFF', satellite='A', timeout_s=3600), row('psu.OFF', satellite='A'))
        wait_until(lambda: OFF in psu.command_ids(), 'OFF')
