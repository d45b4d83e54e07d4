"""Nothing is claimed to have held across a damaged frame, unless the counts show that it was not the satellite's."""
import binascii
import itertools
import socket
import struct

from broadcast_case import BroadcastCase
from harness import Case, campaign
from harness.fleet import DEAD, HOUSEKEEPING, MARK, NOOP, FleetCase
from harness.frame500 import TELEMETRY, Message, frames

HK, SLOW, EVENT = 1, 2, 3
NEIGHBOUR = '127.0.0.3'
WATCHES = ('ALWAYS', 'NEVER', 'KEPT', 'QUIET', 'SUMMED')


def damaged(frame):
    return frame[:-1] + bytes([frame[-1] ^ 1])


class SharedCount(Case):
    """frame500, whose count serves all ids. Each command first does `self.upset()`, then raises `count`."""
    OFFSET = 0

    def setUp(self):
        super().setUp()
        self.front = self.front_end(period_s=0.02)
        self.sat = self.front.satellite(1, {HK: bytes(1), SLOW: bytes(1)})
        self.write_table('telemetry.csv', 'down', f'''
            packet,packet_id,kind,parameter,bit_offset,bit_length,type
            HK,{HK},,faults,{self.OFFSET},8,uint
            SLOW,{SLOW},,count,{self.OFFSET},8,counter
            EVENT,{EVENT},event,code,{self.OFFSET},8,uint
            ''')
        self.write_commands(1)
        for command in range(1, 7):
            self.sat.on(command, lambda _: (self.upset(), self.sat.add(SLOW, 0)))

    def write_table(self, name, link, text):
        self.write(name, text)

    def write_commands(self, window_s):
        self.write_table('commands.csv', 'up', f'''
            command,command_id,timeout_s,parameter,method,value,when
            ALWAYS,1,{window_s},faults,eq,0,always
            ALWAYS,,,count,inc,1,
            NEVER,2,60,faults,eq,1,never
            NEVER,,,count,inc,1,
            KEPT,3,60,faults,unchanged,,
            KEPT,,,count,inc,1,
            QUIET,4,{window_s},code,eq,1,never
            QUIET,,,count,inc,1,
            SUMMED,5,{1.5 * window_s},faults,integral,0..1,
            SUMMED,,,count,inc,1,
            PLAIN,6,60,count,inc,1,
            ''')

    def frame(self, packet_id):
        """The satellite's next frame of that id, with the value 1."""
        return frames(Message(TELEMETRY, 1, packet_id, next(self.sat._numbers), b'\1'))[0]

    def links(self, stale_after_s):
        return {'A': self.front.link(1, stale_after_s=stale_after_s)}

    def judge(self, commands, verdicts):
        """Runs them beside a guard, which must not break, and judges them again."""
        for self.window_s in self.windows():
            self.sat.commands.clear()
            self.write_commands(self.window_s)
            self.write('campaign.yaml', campaign(self.links(2 * self.window_s), ('frame500', 'ccsds', 'signal')))
            self.write('procedure.csv', 'action,command,parameter,method,value,delay_s,on_fail\n'
                       'guard,,faults,eq,0,,\n'
                       f'wait,,,,,{self.window_s / 2},\n' + ''.join(f',{command},,,,,warn\n' for command in commands))
            run = self.run_procedure('campaign.yaml', 'procedure.csv')
        for each in (run, self.rejudge(run)):
            self.assertEqual(each.verdicts(), verdicts.split(), each.transcript())
            for result in each.results():
                self.assertEqual('Telemetry was lost' in result['reason'], result['verdict'] == 'error', result)

    def test_its_own_damaged_packet_may_have_broken_the_criterion(self):
        ids = HK, HK, HK, EVENT, HK, HK
        self.upset = lambda: self.front.send_datagram(damaged(self.frame(ids[self.sat.commands[-1].id - 1])))
        self.judge((*WATCHES, 'PLAIN'), 'error error error error error pass')

    def test_a_frame_that_is_cut_short_counts_too(self):
        self.upset = lambda: self.front.send_datagram(self.frame(HK)[:-1])
        self.judge(['ALWAYS'], 'error')

    def test_junk_is_harmless_where_the_counts_go_on(self):
        self.upset = lambda: self.front.send_datagram(b'a foreign datagram')
        self.judge(WATCHES, 'pass pass pass pass pass')

    def test_another_hosts_junk_and_fill_are_harmless_whatever_the_counts(self):
        def upset():
            self.frame(HK)  # filtered on board
            for fill in (bytes(30), b'\r\n', b'\xaa\x55' * 20):
                self.front.send_datagram(fill)
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
                sender.bind((NEIGHBOUR, 0))
                sender.sendto(b'a foreign datagram', ('127.0.0.1', self.front.telemetry_port))
        self.upset = upset
        self.judge(('ALWAYS', 'QUIET'), 'pass pass')

    def test_a_step_waits_for_the_count_after_its_window(self):
        def upset():
            self.sat.add(SLOW, 0)
            self.sat._tick()
            self.sat._tick()
            self.front.send_datagram(damaged(self.frame(HK)) if self.sat.commands[1:] else b'a foreign datagram')
            self.sat.silent = True
            self.front.later(1.2 * self.window_s, lambda: setattr(self.sat, 'silent', False))
        self.sat.on(1, lambda _: upset())
        self.judge(('ALWAYS', 'ALWAYS'), 'pass error')


class OwnCounts(SharedCount):
    """Space packets, with a count for each id. Commands go by frame500, on another link."""
    OFFSET = 48

    def setUp(self):
        super().setUp()
        self.counts = {HK: itertools.count(1), SLOW: itertools.count(5000), EVENT: itertools.count(9000)}
        self.sat.emit = lambda packet_id: self.front.send_datagram(self.frame(packet_id, self.sat.packets[packet_id]))

    def write_table(self, name, link, text):
        head, *rows = text.split()
        self.write(name, '\n'.join([f'link,{head}', *(f'{link},{row}' for row in rows)]))

    def frame(self, packet_id, data=b'\1'):
        packet = struct.pack('>HHH', packet_id, 0xC000 | next(self.counts[packet_id]), 2) + data
        return packet + binascii.crc_hqx(packet, 0xFFFF).to_bytes(2, 'big')

    def links(self, stale_after_s=4, lag_s=0.2):
        link = self.front.link(1, stale_after_s=stale_after_s)
        return {'A': {'down': {'adapter': 'ccsds', 'telemetry': link.pop('telemetry'), 'stale_after_s': stale_after_s,
                               'lag_s': lag_s, 'options': {'telemetry_crc': True}},
                      'up': link}}

    def test_junk_is_harmless_where_the_counts_go_on(self):
        """No count follows an event that may have been damaged."""
        self.upset = lambda: self.front.send_datagram(b'a foreign datagram')
        self.judge(WATCHES, 'pass pass pass error pass')

    def test_a_held_value_is_in_doubt_until_it_comes_again(self):
        table = (self.folder / 'telemetry.csv').read_text()
        self.write('telemetry.csv', table.replace(',event,', ',held,'))
        self.write('campaign.yaml', campaign(self.links(), ('frame500', 'ccsds', 'signal')))
        changes = iter((self.frame(EVENT, b'\0'), damaged(self.frame(EVENT)), self.frame(EVENT)))
        self.upset = lambda: self.front.send_datagram(next(changes))
        self.write('procedure.csv', 'action,command,parameter,method,value,timeout_s,on_fail\n' + ''.join(
            f',PLAIN\ncheck,,code,eq,{value},{timeout_s},warn\n' for value, timeout_s in ((0, 60), (0, 1), (1, 60))))
        run = self.run_procedure('campaign.yaml', 'procedure.csv')
        for each in (run, self.rejudge(run)):
            self.assertEqual(each.verdicts()[1::2], ['pass', 'error', 'pass'], each.transcript())

    def test_harmless_junk_does_not_bring_back_a_held_value_whose_change_was_missed(self):
        """The held packet has the id, and so the count, of a periodic one."""
        self.write('telemetry.csv', f'''
            link,packet,packet_id,kind,match,parameter,bit_offset,bit_length,type
            down,HK,{HK},,,faults,48,8,uint
            down,SLOW,{SLOW},,,count,48,8,counter
            down,VALVE,{HK},held,code>7,code,48,8,uint
            ''')
        self.write('commands.csv', 'link,command,command_id,timeout_s,parameter,method,value\n'
                   'up,PLAIN,6,60,count,inc,1')
        self.write('campaign.yaml', campaign(self.links(), ('frame500', 'ccsds', 'signal')))
        changes = iter((lambda: self.frame(HK, b'\x08'), lambda: damaged(self.frame(HK, b'\x09')), lambda: b'junk!'))
        self.upset = lambda: self.front.send_datagram(next(changes)())
        self.write('procedure.csv', 'action,command,parameter,method,value,timeout_s,delay_s,on_fail\n' +
                   'wait,,,,,,0.5\n,PLAIN\n' * 3 + 'wait,,,,,,0.5\ncheck,,code,eq,8,1\n')
        run = self.run_procedure('campaign.yaml', 'procedure.csv')
        for each in (run, self.rejudge(run)):
            self.assertEqual(each.verdicts(), ['pass'] * 3 + ['error'], each.transcript())

    def test_cleanup_after_a_stop_does_not_wait_for_a_count(self):
        emit = self.sat.emit
        self.sat.emit = lambda packet_id: (self.front.send_datagram(b'a foreign datagram'), emit(packet_id))
        self.upset = lambda: None
        for window_s in self.windows():
            self.sat.commands.clear()
            self.write('campaign.yaml', campaign(self.links(600, window_s / 2), ('frame500', 'ccsds', 'signal')))
            self.write('procedure.csv', f'''
                action,command,parameter,method,value,when,timeout_s
                check,,faults,eq,9,before,60
                cleanup
                check,,code,eq,1,never,{window_s}
                ,PLAIN
                ''')
            run = self.run_procedure('campaign.yaml', 'procedure.csv')
        for each in (run, self.rejudge(run)):
            self.assertEqual(each.verdicts()[:2], ['fail', 'error'], each.transcript())
            self.assertIn('Telemetry was lost', each.results()[1]['reason'])
        self.assertEqual(len(self.sat.commands), 1)


class Broadcast(BroadcastCase):
    def test_neighbours_are_not_read_and_damage_to_the_satellites_number_is_seen(self):
        sat = self.sat

        def damage(_):
            frame = frames(Message(TELEMETRY, 1, HOUSEKEEPING, next(sat._numbers), b'\0\1'))[0]
            sat.front.send_datagram(frame[:5] + bytes([self.neighbour.number]) + frame[6:])
            sat.add(HOUSEKEEPING, 0)
        sat.on(MARK, damage)
        self.write('commands.csv', f'''
            command,command_id,timeout_s,parameter,method,value,when
            CROWD,{NOOP},60,count,inc,1,
            CROWD,,,mode,eq,1,never
            DAMAGE,{MARK},60,count,inc,1,
            DAMAGE,,,mode,eq,1,never
            ''')
        run, _ = self.run_until_an_error('DAMAGE')
        self.assertIn(self.strays(run), range(100, 151))


class Held(FleetCase):
    def setUp(self):
        super().setUp()
        self.write('telemetry.csv', f'''
            packet,packet_id,kind,parameter,bit_offset,bit_length,type
            HK,{HOUSEKEEPING},,count,0,8,counter
            HK,{HOUSEKEEPING},,mode,8,8,uint
            VALVE,{EVENT},held,valve,0,8,uint
            ''')

    def new_satellite(self, window_s, periodic=(HOUSEKEEPING, SLOW)):
        self.links.clear()
        sat = self.add_satellite(stale_after_s=window_s)
        with sat.front.lock:
            sat.packets = {packet_id: bytearray(2) for packet_id in periodic}
        return sat

    def run_with_junk_and_damage(self, window_s):
        sat = self.new_satellite(window_s)
        sat.silent = True
        self.write('commands.csv', f'''
            command,command_id,timeout_s,parameter,method,value,when
            START,{MARK},60,,none,,
            JUNK,{NOOP},{1.5 * window_s},valve,eq,0,always
            JUNK,,,mode,eq,1,
            DAMAGE,{DEAD},60,,none,,
            ''')
        sat.on(MARK, lambda _: (sat.emit(EVENT, b'\0'), setattr(sat, 'silent', False)))
        sat.on(NOOP, lambda _: (sat.front.send_datagram(b'junk'), sat.put(HOUSEKEEPING, 1, b'\1')))
        sat.on(DEAD, lambda _: sat.front.send_datagram(
            damaged(frames(Message(TELEMETRY, 1, EVENT, next(sat._numbers), b'\1'))[0])))
        return self.launch('action,command,parameter,method,value,timeout_s,delay_s,on_fail\n'
                           f',START\nwait,,,,,,{window_s}\n,JUNK,,,,,,warn\n'
                           f',DAMAGE\nwait,,,,,,{1.2 * window_s}\ncheck,,valve,eq,0,{window_s}\n').wait()

    def test_the_shared_count_speaks_for_a_held_packet_that_came_first_of_all(self):
        for window_s in self.windows():
            run = self.run_with_junk_and_damage(window_s)
        for each in (run, self.rejudge(run)):
            self.assertEqual(each.verdicts(), ['unjudged', 'pass', 'unjudged', 'error'], each.transcript())

    def assert_junk_then_damage(self, after_junk, **satellite):
        def junk_then_damage(_):
            sat.emit(EVENT, b'\0')
            frame = frames(Message(TELEMETRY, 1, EVENT, next(sat._numbers), b'\1'))[0] if sat.commands[1:] else b'junk'
            sat.front.send_datagram(damaged(frame))

        for window_s in self.windows():
            sat = self.new_satellite(window_s, **satellite)
            sat.on(MARK, junk_then_damage)
            rows = f'wait,,,,,,{window_s / 2}\n,MARK\nwait,,,,,,{1.2 * window_s}\ncheck,,valve,eq,0,{window_s},,warn\n'
            run = self.launch('action,command,parameter,method,value,timeout_s,delay_s,on_fail\n' + rows * 2).wait()
        for each in (run, self.rejudge(run)):
            self.assertEqual(each.verdicts(), ['unjudged', after_junk, 'unjudged', 'error'], each.transcript())

    def test_a_single_periodic_packet_shows_the_gap_too(self):
        """Its ids take turns too seldom for the count to be known as shared, so junk leaves a doubt as well."""
        self.assert_junk_then_damage('error', periodic=[HOUSEKEEPING])

    def test_a_held_value_is_not_repeated_once_its_change_may_have_been_damaged(self):
        self.assert_junk_then_damage('pass')
