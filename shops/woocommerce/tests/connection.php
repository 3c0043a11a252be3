<?php

declare(strict_types=1);

use Flashgate\Connection;

$code = static fn (array $fields): string => 'fg1.' . rtrim(strtr(base64_encode(json_encode(
    $fields + ['admin_url' => 'https://gate.example:9090/', 'token' => 'to>ken???', 'buyer_secret' => 'secret', 'later' => 1],
)), '+/', '-_'), '=');

return [
    'a code is read as people paste it' => static function (Closure $same) use ($code): void {
        $whole = $code([]);
        foreach ([$whole, " \"$whole\"\n", "“{$whole}”", "`$whole`\u{a0}", chunk_split($whole, 30, "\r\n  ")] as $pasted) {
            $read = Connection::read($pasted);
            $same('https://gate.example:9090 to>ken??? secret', "$read->address $read->token $read->buyerSecret");
        }
    },
    'anything but a whole code is none' => static function (Closure $same) use ($code): void {
        $wrong = [
            '', 'fg1.', "fg1.\xff", 'fg2' . substr($code([]), 3), substr($code([]), 0, -9), 'fg1.' . base64_encode('"text"'),
            $code(['admin_url' => 'file:///etc/hosts']), $code(['admin_url' => 'http://user:password@gate.example']),
            $code(['token' => "a\r\nHeader: b"]), $code(['token' => 7]), $code(['buyer_secret' => '']),
            $code(['token' => str_repeat('a', 9000)]),
        ];
        foreach ($wrong as $pasted) {
            $same(null, Connection::read($pasted)?->address);
        }
    },
];
