"""`satrun decode` on captures that are built here, byte by byte."""
import binascii
import csv
import io
import random
import re
import struct
from decimal import Decimal

from harness import BUILD, Case, Message, campaign, frames

TELEMETRY = '''
    satellite,packet,packet_id,parameter,bit_offset,bit_length,type,conversion
    ,HK,5,volts,48,16,uint,poly(0|0.01)
    B,HK,5,volts,48,16,uint,poly(1|0.01)
    ,HK,5,mode,64,8,uint,"enum(0=OFF|1=ON, HOT)"
    ,HK,5,note,72,,string,
'''
ETHERNET, RAW_IP = 1, 101
UDP, TCP = 17, 6
FIN, SYN, ACK = 1, 2, 16


def packet(data, apid=5, count=0, flags=3):
    return struct.pack('>HHH', apid, flags << 14 | count, len(data) - 1) + data


def volts(raw, tail=b''):
    return packet(struct.pack('>H', raw) + tail)


def udp(data, port=1235):
    return struct.pack('>HHHH', 999, port, 8 + len(data), 0) + data


def tcp(sequence, data=b'', flags=ACK, ports=(7002, 40000)):
    return ipv4(struct.pack('>HHIIBBHHH', *ports, sequence % 2**32, 0, 0x50, flags, 0, 0, 0) + data, TCP)


def ipv4(payload, protocol=UDP, offset=0, more=False, number=1, to=1):
    return struct.pack('>BBHHHBBH', 0x45, 0, 20 + len(payload), number, more << 13 | offset // 8, 64, protocol,
                       0) + bytes([127, 0, 0, 1, 127, 0, 0, to]) + payload


def ipv6(payload, protocol=UDP):
    return struct.pack('>IHBB', 6 << 28, len(payload), protocol, 64) + (bytes(15) + b'\1') * 2 + payload


def pcap(records, link=RAW_IP, order='<'):
    return struct.pack(order + 'IHHiIII', 0xA1B2C3D4, 2, 4, 0, 0, 65535, link) + b''.join(
        struct.pack(order + 'IIII', 1, 0, len(record), len(record)) + record for record in records)


def pcapng(records, link=RAW_IP):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        return struct.pack('<II', kind, len(body) + 12) + body + struct.pack('<I', len(body) + 12)
    return (block(0x0A0D0D0A, struct.pack('<IHHq', 0x1A2B3C4D, 1, 0, -1)) + block(1, struct.pack('<HHI', link, 0, 0))
            + b''.join(block(6, struct.pack('<5I', 0, 0, 0, len(record), len(record)) + record) for record in records))


class Decode(Case):
    def decode(self, capture, *flags, telemetry=TELEMETRY, status=0):
        self.write('telemetry.csv', telemetry)
        self.write('capture', capture)
        self.last = self.satrun('decode', 'telemetry.csv', 'capture', *flags, status=status)
        return list(csv.DictReader(io.StringIO(self.last.stdout)))

    def raws(self, capture, *flags):
        return [int(row['raw']) for row in self.decode(capture, *flags) if row['parameter'] == 'volts']

    def test_rows_count_every_packet_and_keep_text_as_text(self):
        self.decode(volts(330, b'\x01=1+1\x1b') + packet(b'?', apid=9) + volts(7))
        self.assertEqual(self.last.stdout.splitlines(), [
            'packet_index,packet,parameter,raw,value', '0,HK,volts,330,3.3', '0,HK,mode,1,"ON, HOT"',
            "0,HK,note,'=1+1\\x1B,'=1+1\\x1B", '2,HK,volts,7,0.07'])
        self.assertEqual(self.last.stderr, '')

    def test_values_are_those_of_decimal_arithmetic(self):
        chance = random.Random(1)
        samples = [(chance.getrandbits(64), chance.uniform(-1, 1) * 10**chance.randint(-20, 20)) for _ in range(300)]
        rows = self.decode(b''.join(packet(struct.pack('<Qd', *sample)) for sample in samples), telemetry='''
            packet,packet_id,parameter,bit_offset,bit_length,type,byte_order,conversion
            P,5,wide,48,64,uint,le,poly(-273.15|0.001)
            P,5,real,112,64,float,le,
        ''')
        wanted = [(Decimal(wide) / 1000 - Decimal('273.15'), Decimal(repr(real))) for wide, real in samples]
        self.assertEqual([Decimal(row['value']) for row in rows], [value for pair in wanted for value in pair])

    def test_statistics_with_a_satellites_rows_and_a_limit_set(self):
        self.write('limits.csv', 'parameter,set,yellow_high\nvolts,,3.3\nvolts,hot,5\n')
        capture = b''.join(volts(raw) for raw in (300, 330, 331, 439) * 50)
        self.decode(capture, '--stats', '--limits', 'limits.csv')
        self.assertEqual(self.last.stdout.splitlines()[0], 'packet,parameter,count,min,max,mean,out_of_limits')
        for flags, wanted in (([], (200, 3, 4.39, 3.5, 100)),
                              (['--satellite', 'B', '--set', 'hot'], (200, 4, 5.39, 4.5, 50))):
            first, second, _ = self.decode(capture, '--stats', '--limits', 'limits.csv', *flags)
            self.assertEqual(tuple(round(float(cell), 9) for cell in list(first.values())[2:]), wanted)
            self.assertEqual(list(second.values()), ['HK', 'mode', '0', '', '', '', '0'])
        rows = self.decode(capture, '--limits', 'limits.csv')
        self.assertEqual([row['limit'] for row in rows[1:3]], ['ok', 'warning'])

    def test_statistics_of_a_plugins_conversion_with_values_that_come_again(self):
        telemetry = TELEMETRY.replace('poly(0|0.01)', 'lua(x > 0 and x / 100 or nan)')
        self.write('limits.csv', 'parameter,yellow_high\nvolts,3.3\n')
        # 300 and 556 have the same low byte.
        capture = b''.join(volts(raw) for raw in (300, 300, 556, 556, 0, 288) * 50) + packet(b'1')
        first, *_ = self.decode(capture, '--stats', '--limits', 'limits.csv', telemetry=telemetry)
        self.assertEqual([round(float(cell), 9) for cell in list(first.values())[2:]], [300, 2.88, 5.56, 4, 150])

    def test_each_kind_of_frame(self):
        four, six, macs = ipv4(udp(volts(7))), ipv6(udp(volts(7))), bytes(12)
        captures = {
            'padded Ethernet': pcap([macs + b'\x08\x06' + four, macs + b'\x08\x00' + four + bytes(9)], ETHERNET),
            'two VLAN tags': pcap([macs + bytes.fromhex('88A8 0001 8100 0002 86DD') + six], ETHERNET),
            'Linux cooked': pcap([bytes(14) + b'\x08\x00' + four], 113),
            'Linux cooked 2': pcap([b'\x86\xDD' + bytes(18) + six], 276),
            'loopback': pcap([b'\2\0\0\0' + four], 0),
            'big-endian file': pcap([four], order='>'),
            'IPv6 options': pcap([ipv6(bytes([UDP, 0]) + bytes(6) + udp(volts(7)), 0)]),
            'pcapng': pcapng([four]),
        }
        for name, capture in captures.items():
            with self.subTest(name):
                self.assertEqual(self.raws(capture), [7])
                self.assertEqual(self.last.stderr, '')

    def test_the_port_is_the_destination(self):
        capture = pcap([ipv4(udp(volts(1), 1234)), ipv4(udp(volts(2) + volts(3)))])
        self.assertEqual(self.raws(capture), [1, 2, 3])
        self.assertEqual(self.raws(capture, '--port', 1235), [2, 3])
        self.assertEqual(self.raws(capture, '--port', 999), [])
        self.assertIn('none of the 0 packets', self.last.stderr)

    def test_fragments_are_joined_in_any_order(self):
        one, two, lost = (udp(volts(raw, bytes(30))) for raw in (1, 2, 3))
        capture = pcap([ipv4(one[32:], offset=32), ipv4(lost[:16], more=True, number=2), ipv4(one[:16], more=True),
                        ipv6(struct.pack('>BBHI', UDP, 0, 1, 9) + two[:24], 44), ipv4(one[16:32], offset=16, more=True),
                        ipv6(struct.pack('>BBHI', UDP, 0, 24, 9) + two[24:], 44), ipv4(udp(volts(4)))[:-1]])
        self.assertEqual(self.raws(capture), [1, 2])
        self.assertIn('only in part: 2', self.last.stderr)

    def test_tcp_is_put_in_order_and_taken_once(self):
        stream, start = b''.join(volts(raw) for raw in range(5)), 2**32 - 10
        opening = [tcp(77, flags=SYN, ports=(40000, 7002)), tcp(start - 1, flags=SYN | ACK)]
        pieces = [tcp(start + low, stream[low:high]) for low, high in ((0, 5), (20, 40), (0, 12), (5, 12), (10, 20))]
        rest = [tcp(78, volts(99), ports=(40000, 7002)), *pieces, tcp(start + 40, flags=FIN), pieces[1]]
        self.assertEqual(self.raws(pcap(opening + rest)), [0, 1, 2, 3, 4])
        self.assertEqual(self.raws(pcap(rest)), [])
        self.assertEqual(self.raws(pcap(rest), '--port', 7002), [0, 1, 2, 3, 4])

    def test_fragments_of_tcp_are_joined_apart_from_those_of_udp(self):
        segment, datagram = tcp(0, volts(1) + volts(2))[20:], udp(volts(3, bytes(30)))
        capture = pcap([ipv4(segment[24:], TCP, offset=24), ipv4(datagram[:24], more=True),
                        ipv4(segment[:24], TCP, more=True), tcp(16, volts(4))])
        self.assertEqual(self.raws(capture, '--port', 7002), [1, 2, 4])

    def test_loss_at_the_end_of_a_stream_is_told(self):
        self.assertEqual(self.raws(pcap([tcp(0, volts(1) + volts(2))[:-8]]), '--port', 7002), [1])
        self.assertRegex(self.last.stderr, 'packets are lost: .*snapshot length.*: 1')
        self.assertEqual(self.raws(pcap([tcp(0, volts(1)), tcp(16, flags=FIN)]), '--port', 7002), [1])
        self.assertIn('gaps in TCP streams: 1', self.last.stderr)

    def test_sequence_counts_show_missing_packets(self):
        cases = {
            'a gap': ([(5, 1), (5, 2), (5, 40), (5, 41)], 37),
            'a gap across the wrap': ([(5, 16382), (5, 1)], 2),
            'each id counts': ([(5, 1), (6, 700), (5, 2), (6, 703), (5, 3), (6, 704)], 2),
            'one count for all': ([(5, 1), (6, 2), (5, 3), (6, 4), (5, 6), (6, 7)], 1),
            'overtaken, and copied': ([(5, 1), (5, 3), (5, 2), (5, 2), (5, 4)], 0),
            'restarts': ([(5, 12000), (5, 0), (5, 1), (6, 900), (6, 1)], 0),
            'idle packets': ([(2047, 1), (2047, 90)], 0),
        }
        for name, (packets, missing) in cases.items():
            with self.subTest(name):
                self.decode(b''.join(packet(b'12', apid, count) for apid, count in packets))
                self.assertEqual(re.findall(r'missing: (\d+)', self.last.stderr), [str(missing)] if missing else [])

    def test_segments_use_up_counts_and_can_be_joined(self):
        capture = packet(b'\1', count=1, flags=1) + packet(b'\2', count=2, flags=2) + packet(b'\0\7', count=3)
        self.assertEqual(self.raws(capture), [7])
        self.assertNotIn('missing', self.last.stderr)
        capture += packet(b'1', count=4, flags=1)
        self.assertEqual(self.raws(capture, '--option', 'join_segments=true'), [258, 7])
        self.assertRegex(self.last.stderr, r'^[^\n]*lack a part: 1\n$')

    def test_a_packets_end_shows_only_when_its_segments_are_joined(self):
        telemetry = '''
            packet,packet_id,parameter,bit_offset,bit_length,type
            DUMP,5,length,32,16,uint
            DUMP,5,size,48,8,uint
            DUMP,5,sized,56,8*size,bytes
            DUMP,5,last,end-8,8,uint
            DUMP,5,rest,56,,bytes
            DUMP,5,most,56,end-8,bytes
            DUMP,5,after_most,after(most),8,uint
            DUMP,5,body,56,8*length-8,bytes
            DUMP,5,after_body,after(body),8,uint
        '''

        def values(capture, *options):
            return {row['parameter']: row['raw'] for row in self.decode(capture, *options, telemetry=telemetry)}

        whole = values(packet(b'\1abc'))
        self.assertEqual([whole[name] for name in ('last', 'after_most', 'after_body')], ['99'] * 3)
        self.assertEqual(values(packet(b'\1abc', flags=1)), {name: whole[name] for name in ('length', 'size', 'sized')})

        def with_crc(data, **header):
            body = packet(data + bytes(2), **header)[:-2]
            return body + struct.pack('>H', binascii.crc_hqx(body, 0xFFFF))

        for make, crc in ((packet, 'false'), (with_crc, 'true')):
            options = ('--option', 'join_segments=true', '--option', f'telemetry_crc={crc}')
            joined = values(make(b'\1abc', count=0, flags=1) + make(b'de', count=1, flags=2), *options)
            self.assertEqual(joined, values(make(b'\1abcde', count=0), *options))
            self.assertEqual(len(joined), len(whole))

    def test_a_file_named_after_a_satellite_is_read_as_its_own(self):
        self.write('telemetry.csv', TELEMETRY)
        self.write('commands.csv', 'command,command_id\nNOOP,1\n')
        self.write('own.csv', 'satellite,parameter,red_high\n,volts,5\nB,volts,1\n')
        self.write('campaign.yaml', campaign({name: {'adapter': 'ccsds', 'telemetry': f'udp://127.0.0.{host}:7001'}
                                              for host, name in enumerate('AB', 1)}, ['ccsds']))
        for name, wanted in ('A.pcap', '0.01,ok'), ('B.2.pcap', '1.02,alarm'), ('B-000001.pcap.zst', '1.02,alarm'):
            self.write(name, pcap([ipv4(udp(volts(host), 7001), to=host) for host in (1, 2)]))
            rows = self.satrun('decode', 'campaign.yaml', name, '--limits', 'own.csv', status=0).stdout.splitlines()
            self.assertEqual([row.split(',', 4)[4] for row in rows[1:]], [wanted])

    def test_a_slip_in_a_name_does_not_choose_other_rows(self):
        self.write('telemetry.csv', TELEMETRY)
        self.write('limits.csv', 'parameter,set,red_high\nvolts,hot,5\nmode,Hot,1\n')
        self.write('capture', volts(1))
        for flags, cause in ((['--satellite', 'b'], "did you mean 'B'"),
                             (['--limits', 'limits.csv'], "spells it 'hot'")):
            self.assertIn(cause, self.satrun('decode', 'telemetry.csv', 'capture', *flags, status=2).stderr)

    def test_a_campaign_gives_the_dictionary_and_keeps_other_links_out(self):
        def links(first):
            return {name: {'adapter': 'ccsds', 'telemetry': f'udp://127.0.0.1:{first + nth}'}
                    for nth, name in enumerate(('wire', 'radio'))}

        def values(*flags, status=0):
            self.last = self.satrun('decode', 'campaign.yaml', 'capture', *flags, status=status)
            return [row['value'] for row in csv.DictReader(io.StringIO(self.last.stdout))]
        self.write('telemetry.csv', TELEMETRY)
        self.write('commands.csv', 'command,command_id\nNOOP,1\n')
        self.write('campaign.yaml', campaign({'A': links(7001), 'B': links(7003)}, ['ccsds']))
        self.write('capture', pcap([ipv4(udp(volts(nth), 7000 + nth)) for nth in range(1, 5)]))
        self.assertEqual(values('--satellite', 'A'), ['0.01'])
        self.assertEqual(values('--satellite', 'B', '--link', 'radio'), ['1.04'])
        self.assertEqual(values('--satellite', 'A', '--port', 7003), ['0.03'])
        for flags, cause in (([], 'several satellites'), (['--satellite', 'C'], "no satellite 'C'"),
                             (['--satellite', 'A', '--link', 'x'], "no link 'x'"), (['--adapter', 'cfs'], 'leave out')):
            self.assertEqual(values(*flags, status=2), [])
            self.assertIn(cause, self.last.stderr)

    def test_bytes_are_not_joined_across_a_gap(self):
        self.assertEqual(self.raws(pcap([tcp(0, volts(1) + volts(2)[:7]), tcp(16, volts(3))]), '--port', 7002), [1, 3])
        self.assertIn('gaps in TCP streams: 1', self.last.stderr)

    def test_packets_are_found_again_after_a_gap_that_ends_within_one(self):
        inside = bytes.fromhex('0005 0000 0400')  # would pass for the header of a long segment
        self.assertEqual(self.raws(pcap([tcp(0, volts(1)), tcp(16, inside + volts(3) + volts(4))]), '--port', 7002),
                         [1, 3, 4])

    def test_a_cut_capture_is_decoded_up_to_the_cut(self):
        for capture in (volts(1) + volts(2), pcap([ipv4(udp(volts(raw))) for raw in (1, 2)])):
            self.assertEqual(self.raws(capture[:-1]), [1])
            self.assertRegex(self.last.stderr, 'capture.* cut short')

    def test_a_capture_that_cannot_be_read_to_its_end_gives_no_statistics(self):
        frame = ipv4(udp(volts(1)))
        capture = pcapng([frame]) + pcapng([bytes(12) + b'\x08\x00' + frame], ETHERNET)
        self.assertEqual(self.decode(capture, '--stats', status=1), [])
        self.assertIn('cannot be read to its end', self.last.stderr)
        self.assertEqual(self.raws(pcapng([frame, frame])[:-9]), [1])

    def test_only_so_many_datagrams_wait_for_fragments(self):
        whole = udp(volts(1, bytes(30)))
        for waiting, wanted in ((256, [1]), (257, [])):
            firsts = [ipv4(whole[:16], more=True, number=number) for number in range(waiting)]
            self.assertEqual(self.raws(pcap([*firsts, ipv4(whole[16:], offset=16, number=0)])), wanted)

    def test_only_so_many_segments_wait_for_a_missing_one(self):
        for waiting, late in ((4096, [2]), (4097, [])):
            later = [tcp(16 + 8 * nth, volts(3)) for nth in range(waiting)]
            capture = pcap([tcp(0, volts(1)), *later, tcp(8, volts(2))])
            self.assertEqual(self.raws(capture, '--port', 7002), [1, *late] + [3] * waiting)

    def test_late_copies_are_counted(self):
        capture = b''.join(frames(Message(3, 2, 5, 1, bytes(8))))
        self.assertEqual(self.raws(capture * 2, '--adapter', 'frame500'), [0])
        self.assertIn('late copies: 1', self.last.stderr)

    def test_another_adapter_by_name_or_path(self):
        capture = b''.join(frames(Message(3, 2, 5, 1, bytes(7) + b'\x09' + bytes(600))))
        self.assertEqual(self.raws(capture, '--adapter', 'frame500', '--option', 'satellite=2'), [9])
        self.assertEqual(self.raws(capture, '--adapter', 'frame500', '--option', 'satellite=1'), [])
        self.assertIn('for another satellite', self.last.stderr)
        self.assertEqual(self.raws(capture, '--adapter', next(BUILD.glob('lib*/**/frame500.so'))), [9])
        self.write('options.yaml', 'satelite: 2')
        self.decode(capture, '--adapter', 'frame500', '--options', 'options.yaml', status=2)
        self.assertRegex(self.last.stderr, 'options.yaml:1: .*satelite')

    def test_standard_input_and_another_encoding(self):
        dictionary = 'packet,packet_id,parameter,bit_offset,bit_length\n电源,5,电压,48,16\n'
        self.write('telemetry.csv', dictionary.encode('gb18030'))
        with open(self.write('capture', pcap([ipv4(udp(volts(7)))])), 'rb') as capture:
            run = self.satrun('decode', 'telemetry.csv', '-', '--encoding', 'GB18030', stdin=capture, status=0)
        self.assertIn('0,电源,电压,7,7', run.stdout)

    def test_bad_input_is_refused(self):
        for capture, flags, cause in ((b'', ['--adapter', 'ccsd'], 'ccsds'), (b'', ['--port', '70000'], '70000'),
                                      (b'', ['--port', '1'], 'no ports'), (b'', ['--option', 'x'], 'KEY=VALUE'),
                                      (b'', ['--set', 'hot'], 'hot'), (pcap([], 105), [], '802.11')):
            with self.subTest(cause):
                self.assertEqual(self.decode(capture, *flags, status=2), [])
                self.assertIn(cause, self.last.stderr)
        self.assertIn('missing.bin', self.satrun('decode', 'telemetry.csv', 'missing.bin', status=2).stderr)

    def test_a_full_disk_is_a_failure(self):
        self.decode(volts(1))
        with open('/dev/full', 'wb') as full:
            self.assertIn('No space', self.satrun('decode', 'telemetry.csv', 'capture', stdout=full, status=1).stderr)
