<?php

declare(strict_types=1);

// Tests the plugin's decisions, with nothing but PHP: php tests/run.php

require __DIR__ . '/../src/autoload.php';
require __DIR__ . '/MemoryClaims.php';
require __DIR__ . '/Scene.php';
require __DIR__ . '/DropScene.php';

set_error_handler(static fn (int $level, string $message): never => throw new ErrorException($message));
$same = static function (string|int|null $want, string|int|null $got): void {
    if ($want !== $got) {
        throw new LogicException('want ' . var_export($want, true) . ', got ' . var_export($got, true));
    }
};
$tests = [];
foreach (['checkout', 'reporter', 'connection', 'plan', 'tiers', 'household', 'allotment', 'sync', 'raffle', 'translation'] as $subject) {
    $tests = [...$tests, ...require __DIR__ . "/$subject.php"];
}
$failed = 0;
foreach ($tests as $name => $test) {
    try {
        // Each parameter but the last names the scene that the test wants.
        $wanted = array_slice((new ReflectionFunction($test))->getParameters(), 0, -1);
        $test(...[...array_map(static fn (ReflectionParameter $it): object => new ("{$it->getType()}")(), $wanted), $same]);
    } catch (Throwable $failure) {
        $failed++;
        echo "FAIL\t$name\n$failure\n";
    }
}
printf("%s\tshops/woocommerce: %d of %d tests passed\n", $failed > 0 ? 'FAIL' : 'ok', count($tests) - $failed, count($tests));
exit($failed > 0 ? 1 : 0);
