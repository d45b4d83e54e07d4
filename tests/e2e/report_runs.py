"""The runs whose reports test_report_page.py reads. Each takes a Case, and gives the finished Process."""
import functools
import signal
import struct

from console_case import ControlClient
from harness import campaign, wait_until

HK = 0x10
LONG_NAME = 'FLIGHT-MODEL-OF-THE-SECOND-BATCH-NUMBER-0003'
LONG_STEP = 'check-that-the-battery-heater-is-off-before-the-soak'
MARKUP = '=<u>%s&amp</u>'
TELEMETRY = '''
    packet,packet_id,parameter,bit_offset,bit_length,type,conversion,unit
    HK,0x10,count,0,8,counter,,
    HK,0x10,cell,8,8,uint,poly(0|0.1),V
    HK,0x10,temp,16,8,uint,,°C
    HK,0x10,mode,24,8,uint,enum(0=SAFE|1=ARMED),
    HK,0x10,amps,32,16,uint,poly(0|0.001),A
    HK,0x10,ratio,48,64,float,,
    '''
COUNT, CELL, TEMP, MODE, AMPS = 0, 1, 2, 3, 4


def prepare(case, names, commands, procedure, limits=None, period_s=0.05, lag_s=0.3):
    front = case.front_end(period_s=period_s)
    data = bytes([0, 40, 20, 0, 0, 0]) + struct.pack('>d', 1 / 3)
    satellites = [front.satellite(number, {HK: data}) for number, _ in enumerate(names, 1)]
    links = {name: front.link(each.number, stale_after_s=600, lag_s=lag_s) for name, each in zip(names, satellites)}
    case.write('campaign.yaml', campaign(links, **({'limits': 'limits.csv'} if limits else {})))
    for name, text in (('telemetry', TELEMETRY), ('commands', commands), ('procedure', procedure), ('limits', limits)):
        case.write(f'{name}.csv', text or '')
    return front, satellites


def react(satellite, command, *changes, amps=None):
    """The command is counted, and puts bytes at offsets. `amps` is a function, for a value that may differ."""
    def effect(_):
        satellite.add(HK, COUNT)
        for offset, value in changes:
            satellite.put(HK, offset, bytes([value]))
        if amps:
            satellite.put(HK, AMPS, round(1000 * amps()).to_bytes(2, 'big'))
    satellite.on(command, effect)


def in_windows(status):
    """For a run whose report a stall of the front end would change. It is made by `make(case, window_s)`."""
    def decorate(make):
        @functools.wraps(make)
        def finished(case):
            for window_s in case.windows():
                run = make(case, window_s)
            return run.wait(status)
        return finished
    return decorate


@in_windows(status=1)
def troubled(case, window_s):
    """A cell drops, a heater runs away, telemetry pauses, steps fail in several ways, and notes flood the log."""
    front, satellites = prepare(case, ['A', 'B', LONG_NAME], f'''
        command,command_id,timeout_s,parameter,method,value
        LOAD,1,{window_s},count,inc,1
        LOAD,,,amps,between,0.8|1.2
        HEAT,2,60,count,inc,1
        DROP,3,60,count,inc,1
        HUSH,4,60,count,inc,1
        ''', f'''
        step,action,command,parameter,method,value,timeout_s,delay_s,on_fail,description,when
        {LONG_STEP},check,,ratio,lt,1,60,,,
        load,send,LOAD,,,,,,warn,
        heat,send,HEAT,,,,,,,
        ,wait,,,,,,1,,
        drop,send,DROP,,,,,,,
        hush,send,HUSH,,,,,,,
        cold,check,,temp,lt,5,60,,warn,,always
        safe,check,,mode,eq,SAFE,60,,warn,,always
        ,repeat,,,,400,,,,
        ,note,,,,,,,,Routine
        ,end,,,,,,,,
        last,check,,cell,gt,3.5,60,,abort,,before
        after,check,,ratio,lt,1,60,,,
        ''', 'parameter,red_low,yellow_low,red_high\ncell,3.0,3.3,\ntemp,,,45\nmode,,,1\n', lag_s=0.3 * window_s)
    for satellite, amps in zip(satellites, (0.3, 1.9, None)):
        if amps:
            react(satellite, 1, amps=lambda amps=amps: amps)
        react(satellite, 2, (MODE, 1))
        react(satellite, 3)
        react(satellite, 4)
    first = satellites[0]

    def hush(_):
        first.silent = True
        first.add(HK, COUNT)
        first.put(HK, TEMP, bytes([30]))
        front.later(1.5 * window_s, lambda: setattr(first, 'silent', False))
    react(first, 2, (MODE, 1), (TEMP, 46))
    react(first, 3, (CELL, 31), (TEMP, 90))
    first.on(4, hush)
    return case.run_procedure('campaign.yaml', 'procedure.csv')


def cold_then_hot(case):
    """A temperature breaks a yellow limit below, and later a red one above. Each name and text looks like markup."""
    _, (satellite,) = prepare(case, [MARKUP], '''
        command,command_id,timeout_s,parameter,method,value
        COOL,1,60,temp,eq,2
        HEAT,2,60,temp,eq,46
        ''', f'''
        step,action,command,parameter,method,value,timeout_s,delay_s,requirement,description,when
        {MARKUP},case,,,,,,,{MARKUP},{MARKUP}
        ,wait,,,,,,0.2,,
        cool,send,COOL,,,,,0.2,,{MARKUP}
        heat,send,HEAT,,,,,0.2,,
        ,note,,,,,,,,{MARKUP}
        {MARKUP}2,check,,temp,lt,5,60,,,{MARKUP},always
        ''', 'parameter,yellow_low,red_high\ntemp,5,45\n')
    react(satellite, 1, (TEMP, 2))
    react(satellite, 2, (TEMP, 46))
    return case.run_procedure('campaign.yaml', 'procedure.csv', '--phase', MARKUP, status=1)


@in_windows(status=0)
def resent_and_resumed(case, window_s):
    """Seven commands go out: one fails and is sent again, and the run is killed before the last three."""
    _, (satellite,) = prepare(case, ['A'], '''
        command,command_id,timeout_s,parameter,method,value
        PING,1,60,count,inc,1
        DEAF,2,60,count,inc,1
        DEAF,,,temp,unchanged,
        ''', '''
        step,action,command,on_fail,description
        one,send,PING,,
        two,send,PING,,
        deaf,send,DEAF,pause,
        hold,prompt,,,Go on?
        three,send,PING,,
        four,send,PING,,
        five,send,PING,,
        ''', 'parameter,red_low\ncell,3.0\n', lag_s=0.3 * window_s)
    react(satellite, 1)
    satellite.on(2, lambda _: satellite.add(HK, TEMP))  # which fails DEAF at once, in place of a window's end

    def await_question(run, choice):
        wait_until((run.folder / 'control.sock').exists, 'the control socket')
        client = ControlClient(case, run.folder)
        client.request('watch')
        client.wait_until(lambda: any(choice in one['choices'] for one in client.view.get('questions', [])))
        question = client.view['questions'][0]
        return lambda: case.assertIsNone(client.request('answer', satellite='A', question=question['question'],
                                                        choice=choice))

    run = case.start_run('run', 'campaign.yaml', 'procedure.csv', '--attended')
    answer = await_question(run, 'resend')
    react(satellite, 2)
    answer()
    await_question(run, 'continue')
    run.send_signal(signal.SIGKILL)
    run.wait()
    satellite.wait_rounds(20)
    resumed = case.start('resume', run.folder, '--attended', folder=run.folder)
    await_question(resumed, 'continue')()
    return resumed.wait()


@in_windows(status=0)
def fleet(case, window_s):
    """Forty units pass. U-07 draws a fifth more throughout, and U-31 in two rounds of five.

    Only the lag follows the window: an effect that is later gives each unit a warning, and the report more pages.
    """
    _, satellites = prepare(case, [f'U-{number:02}' for number in range(1, 41)], '''
        command,command_id,timeout_s,parameter,method,value
        LOW,1,60,amps,inc_min,0.5
        MID,2,60,count,inc,1
        MID,,,amps,lt,50
        HIGH,3,60,amps,gt,2.5
        SWEEP,4,60,count,inc,1
        ''', '''
        step,action,command,parameter,method,value,timeout_s
        low,send,LOW,,,
        mid,send,MID,,,
        high,send,HIGH,,,
        ,repeat,,,,5
        sweep,send,SWEEP,,,
        read,record,,amps,,,60
        ,end,,,,
        ''', 'parameter,red_low,red_high\ncell,3.0,\ntemp,,45\namps,,20\n', period_s=0.1, lag_s=0.3 * window_s)
    for satellite in satellites:
        scale = (1.2 if satellite.number == 7 else 1) + satellite.number % 5 * 0.002
        for command in (1, 2, 3):
            react(satellite, command, amps=lambda amps=command * scale: amps)
        rounds = iter([4, 6, 6, 8.4, 8] if satellite.number == 31 else [4, 5, 6, 7, 8])
        react(satellite, 4, amps=rounds.__next__)
    return case.run_procedure('campaign.yaml', 'procedure.csv')


@in_windows(status=0)
def learning(case, window_s):
    """ARM works on A and B. On C it does nothing, and the mode goes to and fro by itself."""
    _, satellites = prepare(case, ['A', 'B', 'C'], f'command,command_id,timeout_s\nARM,1,{window_s}\n', '''
        step,action,command,parameter,method,value,timeout_s
        ready,check,,count,ge,0,60
        arm,send,ARM,,,
        ''')
    for satellite in satellites[:2]:
        react(satellite, 1, (MODE, 1))
    restless, emit = satellites[2], satellites[2].emit

    def toggle_and_emit(packet_id):
        restless.put(HK, MODE, bytes([1 - restless.packets[HK][MODE]]))
        emit(packet_id)
    restless.emit = toggle_and_emit
    return case.run_procedure('campaign.yaml', 'procedure.csv', '--learn')
